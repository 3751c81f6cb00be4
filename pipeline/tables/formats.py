"""How one column's cells become values. Training and prediction both go through `ColumnFormat.parse`."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ..errors import GlassnetError
from .cells import Cells
from .moments import parse_dates, parse_times
from .names import fold, option
from .numerals import parse_numbers
from .settings import DateOrder, Decimal

Kind = Literal["number", "category", "date", "time"]

EXCEL_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
ALWAYS_MISSING = ("NA", "N/A", "n.a.", "NaN", "NaT", "<NA>", "Null", "\\N", "?", *EXCEL_ERRORS)
# These can be real categories ("None", "-"), but never real numbers or dates.
MISSING_VALUES = ("None", "Missing", "Unknown", "-", "--", "–", "—", ".", "..", "...", "-nan")


def spellings(markers: Iterable[str]) -> list[str]:
    return sorted({spell(marker.strip()) for marker in markers for spell in (str, str.lower, str.upper)})


def category_key(label: str) -> str:
    """The same for every spelling of a category, also after pandas has turned "007" into 7.0."""
    key = fold(label)
    if re.fullmatch(r"-?\d+(\.\d+)?", key):
        key = re.sub(r"^0+(?=\d)", "", key)
        return key.rstrip("0").rstrip(".") if "." in key else key
    return key


def category_labels(cells: Cells) -> list[str]:
    """Each category once, in its most common spelling."""
    distinct, places = cells.distinct()
    counts = np.bincount(places[places >= 0], minlength=len(distinct))
    labels: dict[str, str] = {}
    for label, _ in Counter(dict(zip(distinct.to_pylist(), counts, strict=True))).most_common():
        labels.setdefault(category_key(label), label)
    # Padding the digits puts 9 before 10.
    return [labels[key] for key in sorted(labels, key=lambda key: re.sub(r"\d+", _padded, key))]


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(20)


@dataclass(frozen=True)
class ColumnFormat:
    name: str
    kind: Kind
    missing: list[str]
    missing_numbers: list[float] = field(default_factory=list)
    decimal: Decimal = "point"
    unit: str = ""
    date_order: DateOrder = "dmy"
    categories: list[str] = field(default_factory=list)

    def read(self, cells: Cells) -> np.ndarray:
        """The values of a number, date or time column, missing wherever a cell is not one."""
        if self.kind == "number":
            return parse_numbers(cells, self.decimal, self.unit)
        return parse_dates(cells, self.date_order) if self.kind == "date" else parse_times(cells)

    def parse(self, cells: Cells) -> np.ndarray | pd.Categorical:
        """The column's values. A cell that is neither a value nor marked as missing is refused."""
        cells = cells.without(self.missing)
        if self.kind == "category":
            return self._categorical(cells)
        values = self.read(cells)
        if (unread := cells.filled & pd.isna(values)).any():
            raise GlassnetError(
                f'column "{self.name}" holds {self.kind}s, but also {cells.quote(unread)}; correct the cell, '
                f"or give {option('missing', cells.first(unread))} or {option('categories', self.name)}"
            )
        if self.kind == "number":
            values[np.isin(values, self.missing_numbers)] = np.nan
            if (infinite := np.isinf(values)).any():
                raise GlassnetError(
                    f'column "{self.name}" has an infinite value, {cells.quote(infinite)}; '
                    f"correct the cell, or give {option('missing', cells.first(infinite))}"
                )
        return values

    def _categorical(self, cells: Cells) -> pd.Categorical:
        """Categories that the table did not have follow its own."""
        known = {category_key(label): label for label in self.categories}
        distinct, places = cells.distinct()
        labels = [known.setdefault(category_key(label), label) for label in distinct.to_pylist()]
        categories = pd.Index(list(known.values()), dtype="str")
        codes = np.append(categories.get_indexer(pd.Index(labels, dtype="str")), -1)[places]
        return pd.Categorical.from_codes(codes, categories)
