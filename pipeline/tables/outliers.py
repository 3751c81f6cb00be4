"""Numbers that stand apart from the rest of their column: typing errors, and markers of a missing value."""

from dataclasses import dataclass

import numpy as np

from .names import rounded
from .table import Doubt

MOST_WILD, FEWEST_ROWS, FEWEST_VALUES = 3, 30, 5
LONG_TAIL = 4  # times the range of the middle 80%
# Gaps to the other values, in multiples of their range.
WORTH_A_LOOK, IN_A_LONG_TAIL, NO_MEASUREMENT = 0.75, 10, 2


@dataclass(frozen=True)
class WildCells:
    places: np.ndarray
    remark: str
    is_certain: bool  # the rest have no long tail, which might reach this far


def wild_cells(numbers: np.ndarray, rows: np.ndarray) -> WildCells | None:
    """The few cells that a wide gap parts from all the others. `rows` are their numbers in the file."""
    ordered = np.sort(numbers[~np.isnan(numbers)])
    if len(ordered) < FEWEST_ROWS:
        return None
    middle = np.ptp(np.quantile(ordered, [0.1, 0.9]))
    for count in range(min(MOST_WILD, len(ordered) // FEWEST_ROWS), 0, -1):
        for rest, nearest in (ordered[:-count], ordered[-count]), (ordered[count:], ordered[count - 1]):
            low, high = rest[0], rest[-1]
            gap, span = max(nearest - high, low - nearest), high - low
            has_tail = span > LONG_TAIL * middle
            enough = span * (IN_A_LONG_TAIL if has_tail else WORTH_A_LOOK)
            if gap > enough and np.count_nonzero(np.diff(rest)) + 1 >= FEWEST_VALUES:
                places = np.flatnonzero((numbers < low) | (numbers > high))
                cells = ", ".join(f"{rounded(numbers[x], beside=low)} in row {rows[x]}" for x in places)
                others = f"{rounded(low, beside=high)} to {rounded(high, beside=low)}"
                remark = f"about {cells} lie{'s' * (count == 1)} far from the other values, {others}"
                return WildCells(places, remark, not has_tail and gap > NO_MEASUREMENT * span)
    return None


def suspected_marker(numbers: np.ndarray) -> list[str]:
    """A remark on a repeated negative number far below all others, as -999 is."""
    lowest = np.nanmin(numbers)
    count = int((numbers == lowest).sum())
    if lowest > -9 or count < 3 or ((numbers > lowest) & (numbers < lowest / 4)).any():
        return []
    cure = f"if it marks a missing value, give missing={lowest:g}"
    return [Doubt(f"{lowest:g} stands apart in {count:,} cells: {cure}")]


def doubts_on(numbers: np.ndarray, rows: np.ndarray) -> list[str]:
    if marker := suspected_marker(numbers):
        return marker
    wild = wild_cells(numbers, rows)
    return [Doubt(wild.remark)] if wild else []
