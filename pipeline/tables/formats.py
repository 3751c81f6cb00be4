"""How one column's cells become values. Training and prediction both go through `ColumnFormat.parse`."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from ..base.errors import GlassnetError
from ..base.files import digest
from .cells import Cells
from .dates import parse_dates, parse_times
from .limits import MAX_MAGNITUDE
from .names import normalized, option
from .numerals import parse_numbers
from .settings import DateOrder, Decimal

ColumnKind = Literal["number", "category", "date", "time"]
Values = np.ndarray | pd.Categorical

EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
ALWAYS_MISSING = ("NA", "N/A", "n.a.", "NaN", "NaT", "<NA>", "Null", "\\N", "?", *EXCEL_ERRORS)
# These can be real categories ("None", "-"), but never real numbers or dates.
MISSING_VALUES = ("None", "Missing", "Unknown", "-", "--", "–", "—", ".", "..", "...", "-nan")


def spellings(markers: Iterable[str]) -> list[str]:
    return sorted({spell(marker.strip()) for marker in markers for spell in (str, str.lower, str.upper)})


def category_key(label: str) -> str:
    """The same for every spelling of a category, also after pandas has turned "007" into 7.0."""
    return re.sub(r"^(-?)0*(\d+)(?:[.,]00?)?$", r"\1\2", normalized(label))


def category_labels(cells: Cells, *, merge: bool) -> list[str]:
    """The categories in order. With `merge`, each stands once, in its most common spelling."""
    labels: dict[str, str] = {}
    for found in sorted(cells.text.drop_null().value_counts().to_pylist(), key=lambda each: -each["counts"]):
        labels.setdefault(category_key(found["values"]) if merge else found["values"], found["values"])
    # Padding the digits puts 9 before 10.
    return [labels[key] for key in sorted(labels, key=lambda key: re.sub(r"\d+", _padded, key))]


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


@dataclass(frozen=True)
class ColumnFormat:
    name: str
    kind: ColumnKind
    missing: list[str]
    missing_numbers: list[float] = field(default_factory=list)
    decimal: Decimal = "point"
    unit: str = ""
    date_order: DateOrder = "dmy"
    categories: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)  # words read as missing; digests, as they may be names

    def knowing_only(self, labels: Collection[str | None]) -> Self:
        """Without the other categories, except spellings that would otherwise be taken for one of these."""
        keys = {category_key(label) for label in labels if label is not None}
        return replace(self, categories=[label for label in self.categories if category_key(label) in keys])

    def read(self, cells: Cells) -> np.ndarray:
        """The values of a number, date or time column, missing wherever a cell is not one."""
        if self.kind == "number":
            return parse_numbers(cells, self.decimal, self.unit)
        return parse_dates(cells, self.date_order) if self.kind == "date" else parse_times(cells)

    def parse(self, cells: Cells) -> Values:
        cells = cells.without(self.missing)
        if self.kind == "category":
            return self._categorical(cells)
        values, strays = self.read(cells), set(self.strays)
        unread = cells.text.filter(cells.filled & pd.isna(values)).unique().to_pylist()
        return self.checked(cells.without([word for word in unread if digest(word) in strays]), values)

    def checked(self, cells: Cells, values: np.ndarray) -> np.ndarray:
        """What `read` gave, without the numbers that mark a gap. A filled cell with no value is refused."""
        if (unread := cells.filled & pd.isna(values)).any():
            raise GlassnetError(
                f'column "{self.name}" holds {self.kind}s, but also {cells.quote(unread)}; correct the cell, '
                f"or give {option('missing', cells.first(unread))} or {option('categories', self.name)}"
            )
        if self.kind == "number":
            values[np.isin(values, self.missing_numbers)] = np.nan
            if (huge := np.abs(values) > MAX_MAGNITUDE).any():
                raise GlassnetError(
                    f'column "{self.name}" has a value that is infinite or beyond {MAX_MAGNITUDE:g}, '
                    f"{cells.quote(huge)}; correct the cell, or give {option('missing', cells.first(huge))}"
                )
        return values

    def _categorical(self, cells: Cells) -> pd.Categorical:
        """An exact spelling wins over a like one. Categories that the table did not have follow its own."""
        exact = set(self.categories)
        alike = {category_key(label): label for label in self.categories}
        distinct, places = cells.distinct()
        labels = [
            text if text in exact else alike.get(category_key(text), text) for text in distinct.tolist()
        ]
        categories = pd.Index(list(dict.fromkeys([*self.categories, *labels])), dtype="str")
        codes = np.append(categories.get_indexer(pd.Index(labels, dtype="str")), -1)[places]
        return pd.Categorical.from_codes(codes, categories)
