"""A table that has been read: typed features, the target, and an account of what was done."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from ..base.errors import GlassnetError
from ..base.settings import Task
from .formats import ColumnFormat, ColumnKind, Values

LabelType = Literal["text", "number", "boolean"]  # what the classes are in the user's table


class Doubt(str):
    """A remark on a column that may have been read otherwise than its owner meant."""


@dataclass(frozen=True)
class ColumnNote:
    """What was done with one column of the file. `used` says whether it is a feature."""

    name: str
    kind: str  # a ColumnKind, or target, identifier, group, text, constant, empty, unnamed or dropped
    used: bool
    note: str
    doubts: list[str] = field(default_factory=list)  # the parts of the note that the user should check

    @classmethod
    def of(cls, name: str, kind: str, used: bool, remarks: list[str]) -> ColumnNote:
        text, doubts = "; ".join(remarks), [str(remark) for remark in remarks if isinstance(remark, Doubt)]
        return cls(name, kind, used, f"{text[0].upper()}{text[1:]}.", doubts)


@dataclass(frozen=True, eq=False)
class ColumnValues:
    name: str
    kind: ColumnKind
    array: np.ndarray  # as `as_array` gives it

    @cached_property
    def codes(self) -> np.ndarray:
        """Each value's rank among the different ones, or -1 if it is missing."""
        values = self.array.view("datetime64[ms]") if self.kind == "date" else self.array
        return pd.factorize(
            np.where(values < 0, np.nan, values) if self.kind == "category" else values, sort=True
        )[0]


@dataclass(frozen=True, eq=False)
class Identifiers:
    """The column that names the rows. It is kept as bytes, as a stored header has no room for it."""

    name: str
    joined: np.ndarray

    @classmethod
    def of(cls, name: str, texts: list[str | None]) -> Self:
        return cls(name, np.frombuffer(b"\xff".join((text or "").encode() for text in texts), np.uint8))

    def at(self, places: np.ndarray) -> list[str]:
        texts = self.joined.tobytes().split(b"\xff")  # a byte that UTF-8 never uses
        return [texts[place].decode() for place in places]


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
    label_type: LabelType = "text"
    unused: list[ColumnValues] = field(default_factory=list)  # left out, but they may still decide the split
    identifiers: Identifiers | None = None
    rows_from_test_file: int = 0  # they come last

    @cached_property
    def all_columns(self) -> list[ColumnValues]:
        """The features, and then the unused columns."""
        pairs = zip(self.formats, self.arrays, strict=True)
        return [*(ColumnValues(format.name, format.kind, array) for format, array in pairs), *self.unused]

    def without_subjects(self, name: str) -> Self:
        """The table in which this column only names the rows."""
        kept = [place for place, format in enumerate(self.formats) if format.name != name]
        if not kept:
            raise GlassnetError(
                f'only "{name}" is left to predict from, and it names the groups; add a column'
            )
        note = ColumnNote(name, "group", False, "Left out: it names the subjects that the split keeps apart.")
        identifiers = self.identifiers
        if name in self.features and not identifiers:
            cells = (
                self.features[name]
                .astype(object)
                .map(lambda x: f"{x:.15g}" if isinstance(x, float) else str(x))
            )
            identifiers = Identifiers.of(name, cells.where(self.features[name].notna(), "").tolist())
        return replace(
            self,
            formats=[self.formats[place] for place in kept],
            arrays=[self.arrays[place] for place in kept],
            columns=[note if column.name == name else column for column in self.columns],
            identifiers=identifiers,
        )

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


def typed_labels(classes: list[str], label_type: LabelType) -> np.ndarray:
    """The classes as the user's table has them."""
    if label_type == "boolean":
        return np.array([label.casefold() == "true" for label in classes])
    return pd.to_numeric(np.array(classes)) if label_type == "number" else np.array(classes)


def output_names(target: str, classes: list[str], *, of_probabilities: bool = False) -> list[str]:
    """What each of a model's outputs is, and so the unit of its attributions."""
    if not classes:
        return [target]
    unit = "probability" if of_probabilities else "log-odds" if len(classes) == 2 else "logit"
    names = class_names(target, classes)
    return [f"{unit} of {name}" for name in (names[1:] if len(classes) == 2 else names)]


def class_names(target: str, classes: list[str]) -> list[str]:
    """Labels such as 1 or "yes" mean nothing without the target's name."""
    if [label.casefold() for label in classes] in (["0", "1"], ["false", "true"], ["no", "yes"], ["n", "y"]):
        return [f"not {target}", target]
    are_bare = all(len(label) == 1 or not any(map(str.isalpha, label)) for label in classes)
    return [f"{target} = {label}" for label in classes] if are_bare else classes
