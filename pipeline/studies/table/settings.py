"""The settings that a table study adds to those of the numeric packages."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ...validation import Settings


class Splits(Settings):
    test_fraction: Annotated[float, Field(gt=0, lt=1)]
    repeats: Annotated[int, Field(ge=1, le=1000)]
    max_total_rows: PositiveInt

    def count_for(self, rows: int) -> int:
        return max(1, min(self.repeats, self.max_total_rows // rows))
