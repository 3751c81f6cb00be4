"""A table that has been read: typed features, the target, and an account of what was done."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..base.settings import Task
from .formats import ColumnFormat, Values


class Doubt(str):
    """A remark on a column that may have been read otherwise than its owner meant."""


@dataclass(frozen=True)
class ColumnNote:
    """What was done with one column of the file. `used` says whether it is a feature."""

    name: str
    kind: str  # number, category, date, time; target, identifier, text, constant, empty, unnamed, dropped
    used: bool
    note: str
    doubts: list[str] = field(default_factory=list)  # the parts of the note that the user should check

    @classmethod
    def of(cls, name: str, kind: str, used: bool, remarks: list[str]) -> "ColumnNote":
        text, doubts = "; ".join(remarks), [str(remark) for remark in remarks if isinstance(remark, Doubt)]
        return cls(name, kind, used, f"{text[0].upper()}{text[1:]}.", doubts)


@dataclass(frozen=True, eq=False)
class Table:
    target_name: str
    task: Task
    targets: np.ndarray  # floats, or places in `classes`
    classes: list[str]
    source_rows: np.ndarray  # each row's number in the file, from 1
    formats: list[ColumnFormat]  # one for each feature
    arrays: list[np.ndarray]  # the same: floats (times in hours), milliseconds since 1970, or category codes
    columns: list[ColumnNote]
    left_out: dict[str, int]  # rows, by reason
    notes: list[str]

    @cached_property
    def features(self) -> pd.DataFrame:
        """Floats, datetimes and categoricals."""

        def typed(format: ColumnFormat, array: np.ndarray) -> Values:
            if format.kind == "category":
                return pd.Categorical.from_codes(array, pd.Index(format.categories, dtype="str"))
            return array.view("datetime64[ms]") if format.kind == "date" else array

        pairs = zip(self.formats, self.arrays, strict=True)
        return pd.DataFrame({format.name: typed(format, array) for format, array in pairs}, copy=False)


def as_array(values: Values) -> np.ndarray:
    """A column in the form that a table stores."""
    if isinstance(values, pd.Categorical):
        return values.codes
    return values.astype("datetime64[ms]").view(np.int64) if values.dtype.kind == "M" else values
