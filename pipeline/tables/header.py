"""Finding the column names among a grid's first rows."""

import re
from collections import Counter

import numpy as np

from ..errors import GlassnetError
from .cells import Grid
from .names import fold

SEARCHED_ROWS = 100
VALUE = re.compile(r"\W*\d[\d\WT]*([eE][-+]?\d+)?\W*")  # a number, date or time, in any convention


def find_header(grid: Grid, target: str, header_row: int | None) -> int:
    """The header's place in the grid."""
    filled = grid.filled
    if header_row is not None:
        if header_row not in grid.rows[filled > 0]:
            raise GlassnetError(f"header_row={header_row} is empty; give the row that holds the column names")
        return int(np.searchsorted(grid.rows, header_row))
    top = np.flatnonzero(filled)[:SEARCHED_ROWS]
    wide = top[filled[top] > np.percentile(filled[top], 75, method="higher") / 2]
    with_target = []
    for place in top:
        row = grid.row(place)
        if fold(target) in map(fold, row):
            with_target.append(place)
        if place in wide and with_target and any(map(VALUE.fullmatch, row)):
            break
    # A title may be the target's name, and so may a category; a header is wider and comes before the data.
    wide_with_target = [place for place in with_target if filled[place] > 1]
    if wide_with_target:
        place = max(wide_with_target[:3], key=lambda place: filled[place])
        if np.sum(filled[:place] >= max(filled[place], 3)) <= 2 and not _is_data(grid, place):
            return int(place)
    return int(wide[0])


def _is_data(grid: Grid, place: int) -> bool:
    """Whether a row's words come back in rows that do not simply repeat it."""
    row = grid.row(place)
    below = (grid.row(other) for other in range(place + 2, min(place + 20, len(grid.rows))))
    agreement = [sum(a == b != "" for a, b in zip(row, other, strict=True)) for other in below]
    return sum(0 < count < sum(map(bool, row)) for count in agreement) > 2


def distinct_names(header: list[str]) -> list[str]:
    """Names on one line each. Repeats become "x.1", "x.2", as they do in pandas."""
    names = [" ".join(name.lstrip("\ufeff").splitlines()) for name in header]
    taken = set(names)
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        if name and seen[name]:
            while (numbered := f"{name}.{seen[name]}") in taken:
                seen[name] += 1
            names[place] = numbered
            taken.add(numbered)
        seen[name] += 1
    return names
