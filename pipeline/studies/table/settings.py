"""The settings that a table study adds to those of the numeric packages."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt, model_validator

from ...base.errors import GlassnetError
from ...base.settings import Settings
from ...tables.settings import SplitMethod

MAX_INPUTS, MAX_ENCODED = 10_000, 200_000_000
USUAL_INPUTS = 50  # a wider row counts as several
ROWS_PER_CLASS = 1000  # boosting grows trees of its own for each of several classes


class Splits(Settings):
    test_fraction: Annotated[float, Field(gt=0, lt=1)]
    repeats: Annotated[int, Field(ge=1, le=1000)]
    max_total_rows: PositiveInt
    split: SplitMethod
    group: str | None
    time: str | None
    test_file: str | None
    refit: bool

    @model_validator(mode="after")
    def _name_one_way(self) -> Self:
        ways = {name for name in ("group", "time", "test_file") if getattr(self, name)} | {self.split} - {
            "auto"
        }
        if len(ways) > 1:
            raise ValueError(f"{' and '.join(sorted(ways))} are different ways to split the table; keep one")
        return self

    def count_for(self, rows: int, *, inputs: int, classes: int = 0) -> int:
        if inputs > MAX_INPUTS or rows * inputs > MAX_ENCODED:
            raise GlassnetError(
                f"the table would give the network {inputs:,} inputs in {rows:,} rows, and the limits are "
                f"{MAX_INPUTS:,} inputs and {MAX_ENCODED:,} numbers; drop columns with many categories, or "
                "save fewer rows"
            )
        size = max(rows, rows * inputs // USUAL_INPUTS, classes * ROWS_PER_CLASS * (classes > 2))
        return max(1, min(self.repeats, self.max_total_rows // size))
