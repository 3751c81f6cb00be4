"""Telling the data rows under a header from the units, headings, totals and notes among them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..base.errors import GlassnetError
from .cells import Cells, Sheet, as_mask, matches
from .formats import ALWAYS_MISSING, MISSING_VALUES, spellings
from .numerals import parse_numbers, proven_decimal

VALUE = re.compile(r"\W*\d[\d\WT]*([eE][-+]?\d+)?\W*")  # a number, date or time, in any convention
MARKERS = frozenset(spellings([*ALWAYS_MISSING, *MISSING_VALUES]))
TOTAL = "(?:(?:sub)?totals?|totale|totaal|sum|summe|gesamt|skupaj|ukupno)"
# "Total" and "Mean" are enough to go by. "Total Energies" and "Max" count only if the row's numbers agree.
SUMMARY = re.compile(rf"(?i)(?:grand )?(?:{TOTAL}|average|avg|mean|median|count|std|stdev)\W*(?:\(.*\))?")
WITH_TOTAL = rf"(?i)^(?:.*[ -])?{TOTAL}(?:$|[ :(])"
STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    "min": np.min,
    "minimum": np.min,
    "max": np.max,
    "maximum": np.max,
    "sd": lambda values: values.std(ddof=1),
}
SAMPLED_ROWS = 100
CHECKED_TOTALS = 20
LABEL_COLUMNS = 3


@dataclass
class Body:
    """The rows that still count as data. Each finder returns the places of rows that do not belong."""

    columns: list[Cells]  # without the empty ones
    places: np.ndarray
    filled: np.ndarray

    @classmethod
    def under(cls, sheet: Sheet, header: int) -> Body:
        columns = [column for column in sheet.columns if column.filled[header:].any()]
        return cls(columns, np.flatnonzero(sheet.filled[header + 1 :]) + header + 1, sheet.filled)

    @cached_property
    def _holds_values(self) -> list[bool]:
        """For each column, whether it is mostly numbers, dates or times."""
        some = self.places[:: max(1, len(self.places) // SAMPLED_ROWS)]
        samples = (column.take(some).without(MARKERS).text.drop_null().tolist() for column in self.columns)
        return [2 * sum(bool(VALUE.fullmatch(text)) for text in texts) > len(texts) for texts in samples]

    @cached_property
    def _value_columns(self) -> list[Cells]:
        return [column for column, values in zip(self.columns, self._holds_values, strict=True) if values]

    @cached_property
    def _usual_width(self) -> float:
        return float(np.median(self.filled[self.places]))

    def _values_and_words(self, place: int) -> tuple[int, int]:
        """How many of each the row has in the columns of values."""
        texts = (column.text[place].as_py() for column in self._value_columns)
        is_value = [bool(VALUE.fullmatch(text)) for text in texts if text and text not in MARKERS]
        return sum(is_value), len(is_value) - sum(is_value)

    def _shares_a_category(self, place: int) -> bool:
        return any(
            as_mask(pc.equal(column.text, text))[self.places].sum() > 1
            for column, values in zip(self.columns, self._holds_values, strict=True)
            if not values and (text := column.text[place].as_py()) and text not in MARKERS
        )

    def is_header(self, place: int) -> bool:
        values, words = self._values_and_words(place)
        return words > values and not self._shares_a_category(place)

    def repeats_of(self, header: int) -> np.ndarray:
        places = self.places
        for column in self.columns:
            if (name := column.text[header].as_py()) and len(places):
                # Files that were joined keep their byte-order marks.
                places = places[as_mask(pc.ends_with(column.text.take(places), name.lstrip("\ufeff")))]
        return places

    def second_table(self) -> np.ndarray:
        """Every row from another header on, where one follows a gap."""
        if not self._value_columns:
            return self.places[:0]
        starts = np.flatnonzero(np.diff(self.places) > 1) + 1
        worded = ~matches(self._value_columns[-1].text.take(self.places[starts]), r"^\W*\d")
        for start in starts[worded][:SAMPLED_ROWS]:
            # A title may stand over the header.
            place = self.places[
                start + (self.filled[self.places[start]] == 1 and start + 1 < len(self.places))
            ]
            if self.filled[place] > 1 and self.is_header(place):
                if 2 * start < len(self.places):
                    raise GlassnetError(
                        f"another table seems to start in row {self.columns[0].rows[place]}; keep one table "
                        f"in each sheet, or give header_row={self.columns[0].rows[place]} to read that one"
                    )
                return self.places[start:]
        return self.places[:0]

    def headings(self) -> np.ndarray:
        lone = self.places[self.filled[self.places] == 1] if self._usual_width > 2 else self.places[:0]
        return lone[matches(self.columns[0].text.take(lone), r"^#|\pL")]

    def footer(self) -> np.ndarray:
        count = 0
        while count < min(SAMPLED_ROWS, len(self.places) - 1):
            if not self._is_footer(self.places[-1 - count], self.places[: -1 - count]):
                break
            count += 1
        return self.places[len(self.places) - count :]

    def _is_footer(self, place: int, above: np.ndarray) -> bool:
        values, words = self._values_and_words(place)
        first = next(text for column in self.columns if (text := column.text[place].as_py()))
        sparse = self.filled[place] <= self._usual_width / 2
        if not (first in MARKERS or VALUE.fullmatch(first) or self._shares_a_category(place)):
            labelled = first.endswith(":") or first.startswith("#")
            if SUMMARY.fullmatch(first) or (sparse and labelled) or ((sparse or words) and not values):
                return True
            if statistic := STATISTICS.get(first.lower().rstrip(":.")):
                # Other summary rows may lie between this one and the data.
                blocks = (above[: len(above) - skipped] for skipped in range(min(8, len(above) - 1)))
                return any(self._agreeing(place, block, statistic) > values / 2 for block in blocks)
        # Without a label, only the numbers can tell: most of them must be sums, and one is not enough.
        least = 1 if self.filled[place] < self._usual_width else 2
        return len(above) > 2 and self._agreeing(place, above, np.sum) >= max(least, values / 2)

    def subtotals(self) -> np.ndarray:
        """The rows with "total" in their label, if most of them add up; else that is a category's name."""
        labelled = np.zeros(len(self.filled), bool)
        for place, column in enumerate(self.columns[:LABEL_COLUMNS]):
            if place == 0 or not self._holds_values[place]:
                labelled |= matches(column.text, WITH_TOTAL)
        marks = np.flatnonzero(labelled[self.places])
        data = np.delete(self.places, marks)
        adding_up = [
            any(
                self._agreeing(self.places[mark], block, np.sum)
                for block in (self.places[previous + 1 : mark], data)
            )
            for previous, mark in zip([-1, *marks], marks[:CHECKED_TOTALS], strict=False)
        ]
        return self.places[marks] if sum(adding_up) > 0.6 * len(adding_up) else self.places[:0]

    def _agreeing(self, place: int, block: np.ndarray, statistic: Callable[[np.ndarray], float]) -> int:
        """How many of the row's numbers are that statistic of the rows in `block`."""
        agreeing = differing = 0
        for column in self._value_columns:
            if differing > agreeing + 3:
                break
            cells = column.take(np.append(block, place)).without(MARKERS)
            numbers = parse_numbers(cells, proven_decimal(cells.sample()) or "point")
            parts, stated = numbers[:-1][np.isfinite(numbers[:-1])], numbers[-1]
            # A zero is the sum of too many things, and a lone 1 among zeros the sum of any other.
            if np.isfinite(stated) and len(parts) and (statistic is not np.sum or stated not in (0, 1)):
                with np.errstate(all="ignore"):
                    agrees = bool(np.isclose(statistic(parts), stated, rtol=1e-3, atol=0))
                agreeing, differing = agreeing + agrees, differing + (not agrees)
        return agreeing
