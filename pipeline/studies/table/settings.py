"""The settings that a table study adds to those of the numeric packages."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ...base.errors import GlassnetError
from ...base.settings import Settings

MAX_INPUTS, MAX_ENCODED = 10_000, 200_000_000
USUAL_INPUTS = 50  # a wider row counts as several


class Splits(Settings):
    test_fraction: Annotated[float, Field(gt=0, lt=1)]
    repeats: Annotated[int, Field(ge=1, le=1000)]
    max_total_rows: PositiveInt

    def count_for(self, rows: int, *, inputs: int) -> int:
        if inputs > MAX_INPUTS or rows * inputs > MAX_ENCODED:
            raise GlassnetError(
                f"the table would give the network {inputs:,} inputs in {rows:,} rows, and the limits are "
                f"{MAX_INPUTS:,} inputs and {MAX_ENCODED:,} numbers; drop columns with many categories, or "
                "save fewer rows"
            )
        return max(1, min(self.repeats, self.max_total_rows // max(rows, rows * inputs // USUAL_INPUTS)))
