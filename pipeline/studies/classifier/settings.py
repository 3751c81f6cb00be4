"""Which 2-D points a classifier learns."""

from typing import Annotated, Literal

from pydantic import Field

from ...validation import Settings


class Points(Settings):
    shape: Literal["separable", "wedge", "curved"]
    count: Annotated[int, Field(ge=40, le=100_000)]
    test_fraction: Annotated[float, Field(ge=0.05, le=0.75)]
