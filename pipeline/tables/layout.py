"""Telling a table's data from the titles, units, totals and notes around it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ..errors import GlassnetError
from .cells import Cells, Grid, as_mask, matches
from .formats import ALWAYS_MISSING, MISSING_VALUES, spellings
from .header import VALUE, distinct_names, find_header
from .names import counted
from .numerals import parse_numbers, proven_decimal

MARKERS = frozenset(spellings([*ALWAYS_MISSING, *MISSING_VALUES]))
TOTAL = r"(?i)^(?:.*[ -])?(?:(?:sub)?totals?|totale|totaal|sum|summe|gesamt|skupaj|ukupno)(?:$|[ :(])"
SUMMARY = re.compile(rf"{TOTAL}|^(?:average|avg|mean|median|min|max|count|std|sd|all)\W*$")
MAX_FOOTER_ROWS = 100


@dataclass(frozen=True)
class Layout:
    header: list[str]  # as in the file
    names: list[str]  # all different, except that a column without a name has ""
    data: np.ndarray  # places in the grid
    left_out: dict[str, int]
    notes: list[str]


def find_layout(grid: Grid, target: str, header_row: int | None) -> Layout:
    filled = sum((column.filled for column in grid.columns), start=np.zeros(len(grid.rows), int))
    if not filled.any():
        raise GlassnetError("it is empty")
    start = find_header(grid, filled, target, header_row)
    header = grid.row(start)
    body = _Body(grid, np.flatnonzero(filled[start + 1 :]) + start + 1, filled)
    notes = [f"The column names are in row {grid.rows[start]}."] if grid.rows[start] > 1 else []
    left_out = {"blank": int((filled[start:] == 0).sum())}

    others = [start - 1] if start and filled[start - 1] > 1 else []
    if len(body.places) > 1 and body.is_second_header(body.places[0], header):
        others = [body.places[0], *others]
        notes.append(f"Row {grid.rows[body.places[0]]} continues the header.")
        body.places = body.places[1:]
    for other in others:
        header = [name or spare for name, spare in zip(header, grid.row(other), strict=True)]

    for reason, find in (
        ("repeated header", lambda: body.repeats_of(start)),
        ("note or total under the table", body.footer),
        ("subtotal", body.subtotals),
        ("heading or note", body.headings),
    ):
        if len(body.places) and len(found := find()):
            left_out[reason] = len(found)
            notes.append(f"Left out as a {reason}: {_listed(grid.rows[found])}.")
            body.places = np.setdiff1d(body.places, found, assume_unique=True)
    notes += _check_field_counts(grid, start, body.places)
    left_out = {reason: count for reason, count in left_out.items() if count}
    return Layout(header, distinct_names(header), body.places, left_out, notes)


def _listed(rows: np.ndarray) -> str:
    more = f" and {len(rows) - 8:,} more" if len(rows) > 8 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:8]))}{more}"


def _check_field_counts(grid: Grid, start: int, data: np.ndarray) -> list[str]:
    """A separator too many or too few puts every later value of its row under the wrong name."""
    if grid.fields_per_row is None or not len(data):
        return []
    fields, expected = grid.fields_per_row[data], grid.fields_per_row[start]
    named = max(place for place, name in enumerate(grid.row(start), start=1) if name)
    beyond = np.zeros(len(data), bool)
    for column in grid.columns[expected:]:
        beyond |= column.filled[data]
    short = fields < named
    # Some programs omit a row's empty last cells. They never end a row with a separator.
    if short.any() and (short.sum() > 1 and grid.columns[named - 1].filled[data][~short].all()):
        return [f"Read as ending in empty cells: {_listed(grid.rows[data[short]])}."]
    if (wrong := beyond | short).any():
        raise GlassnetError(
            f"row {grid.rows[data[wrong.argmax()]]} has {counted(fields[wrong.argmax()], 'cell')}, but the header "
            f"has {expected}; give every row as many, and put quotes around cells that hold {grid.separator!r}"
        )
    return []


@dataclass
class _Body:
    """The rows under the header that still count as data."""

    grid: Grid
    places: np.ndarray
    filled: np.ndarray

    @cached_property
    def holds_values(self) -> list[bool]:
        """For each column, whether it is mostly numbers, dates or times."""
        some = self.places[:: max(1, len(self.places) // 100)]
        samples = (column.take(some).without(MARKERS).text.drop_null() for column in self.grid.columns)
        return [2 * matches(texts, f"^{VALUE.pattern}$").sum() > len(texts) for texts in samples]

    @cached_property
    def usual_width(self) -> float:
        return float(np.median(self.filled[self.places]))

    def _survey(self, place: int) -> tuple[int, int, bool]:
        """Values and words in the row's columns of values, and whether it has another row's category."""
        values = words = 0
        familiar = False
        for column, numeric in zip(self.grid.columns, self.holds_values, strict=True):
            text = column.text[place].as_py()
            if text is None or text in MARKERS:
                continue
            if numeric:
                values += bool(VALUE.fullmatch(text))
                words += not VALUE.fullmatch(text)
            elif not familiar:
                familiar = as_mask(pc.equal(column.text, text))[self.places].sum() > 1
        return values, words, familiar

    def is_second_header(self, place: int, header: list[str]) -> bool:
        values, words, familiar = self._survey(place)
        return words > 2 * values and not familiar

    def repeats_of(self, start: int) -> np.ndarray:
        places = self.places
        for column, name in zip(self.grid.columns, self.grid.row(start), strict=True):
            if name and len(places):
                places = places[as_mask(pc.ends_with(column.text.take(places), name.lstrip("\ufeff")))]
        return places

    def headings(self) -> np.ndarray:
        lone = self.places[self.filled[self.places] == 1] if self.usual_width > 2 else self.places[:0]
        return lone[matches(self.grid.columns[0].text.take(lone), r"^#|\pL")]

    def footer(self) -> np.ndarray:
        count = 0
        while count < min(MAX_FOOTER_ROWS, len(self.places) - 1):
            place = self.places[-1 - count]
            if not (self._is_remark(place) or self._adds_up(place, self.places[: -1 - count])):
                break
            count += 1
        return self.places[len(self.places) - count :]

    def _is_remark(self, place: int) -> bool:
        values, words, familiar = self._survey(place)
        first = next(text for text in self.grid.row(place) if text)
        if familiar or first in MARKERS or VALUE.fullmatch(first):
            return False
        sparse = self.filled[place] <= self.usual_width / 2
        labelled = first.endswith(":") or first.startswith("#")
        if SUMMARY.search(first) and len(first.split()) <= 3:
            return True
        return (sparse and (labelled or not values)) or (words > 0 and not values)

    def subtotals(self) -> np.ndarray:
        labelled = np.zeros(len(self.grid.rows), bool)
        for column, numeric in list(zip(self.grid.columns, self.holds_values, strict=True))[:3]:
            labelled |= (
                matches(column.text, TOTAL) if not numeric or column is self.grid.columns[0] else False
            )
        marks = np.flatnonzero(labelled[self.places])
        found = []
        for previous, mark in zip([-1, *marks], marks, strict=False):
            place, block = self.places[mark], self.places[previous + 1 : mark]
            rest = np.delete(self.places, marks)
            if self._adds_up(place, block, least=1) or self._adds_up(place, rest, least=1):
                found.append(place)
            elif len(found) < (marks < mark).sum() - 20:  # a category that happens to be called "total"
                break
        return np.array(found, int)

    def _adds_up(self, place: int, block: np.ndarray, least: int = 2) -> bool:
        """Whether most of the row's numbers, and `least` or more, are the sums of the rows in `block`."""
        sums = others = 0
        for column, numeric in zip(self.grid.columns, self.holds_values, strict=True):
            if numeric and column.text[place].is_valid and len(block) >= least and others <= sums + 3:
                *parts, total = _numbers(column.take(np.append(block, place)))
                if np.isfinite(total) and total:
                    agrees = np.isclose(np.nansum(parts), total, rtol=1e-3)
                    sums, others = sums + int(agrees), others + int(not agrees)
        return sums >= max(others, 1) and (sums >= least or self.filled[place] < self.usual_width)


def _numbers(cells: Cells) -> np.ndarray:
    return parse_numbers(cells.without(MARKERS), proven_decimal(cells.sample()) or "point")
