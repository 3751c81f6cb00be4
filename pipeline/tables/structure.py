"""What ties a table's rows together: copies, repeated subjects, and an order in time."""

import re

import numpy as np
import pandas as pd

from .table import ColumnValues, Table

SUBJECT = "subject|subj|patient|participant|person|individual|respondent|volunteer|donor|user|customer|client"
# Alone, these may name a count or a kind.
WITH_A_NUMBER = "member|student|pupil|child|employee|player|speaker|driver|household|family|animal|mouse|rat"
SUBJECT_NAME = re.compile(
    rf"(?i)^([ps]?id|{SUBJECT})$"
    rf"|(^|[\W_])({SUBJECT}|{WITH_A_NUMBER})[\W_]*(id|no|nr|num|number|code|name|#)\.?$"
)
# Columns are often derived from these, as a season is from a week.
CALENDAR_NAME = re.compile(r"(?i)(^|[\W_])(age|year|month|week|day|hour|minute|time|yr|hr|doy)s?($|[\W_])")
FEWEST_NAMED, FEWEST_UNNAMED, FEWEST_DATES = 5, 20, 10
SEARCHED_ROWS, SEARCHED_COLUMNS, PAIRS = 100_000, 50, 1000
FEWEST_CHANGES = 20  # that chance would have given a column, for its constancy to mean something


def copies(table: Table) -> np.ndarray | None:
    """A number that equal rows share. None if there are none, or if chance would give about as many."""

    def numbered(arrays: list[np.ndarray]) -> np.ndarray:
        return pd.factorize(
            pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(arrays)), copy=False), index=False)
        )[0]

    def repeats(numbers: np.ndarray) -> int:
        return len(numbers) - numbers.max() - 1

    arrays = [*table.arrays, table.targets]
    if not repeats(found := numbered(arrays)):
        return None
    by_chance = numbered([*map(np.random.default_rng(0).permutation, arrays)])
    return found if repeats(found) > 2 * repeats(by_chance) else None


def is_in_order(date: ColumnValues) -> bool:
    """Whether the rows run forwards or backwards in time, with few exceptions."""
    ranks = date.codes[date.codes >= 0]
    return (
        ranks.max(initial=0) + 1 >= FEWEST_DATES
        and abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > 0.95
    )


def rises_in_runs(date: ColumnValues) -> bool:
    """The same within long runs, as when one city's days follow another's."""
    steps = np.sign(np.diff(date.codes[date.codes >= 0]))
    return date.codes.max() + 1 >= FEWEST_DATES and abs(steps.sum()) > 0.8 * np.count_nonzero(steps)


def _names_groups(column: ColumnValues, fewest: int) -> bool:
    """Whether it has enough different names or whole numbers, and enough of them repeat."""
    if column.kind != "category" and (column.kind != "number" or np.nansum(column.array % 1)):
        return False
    return fewest <= column.codes.max() + 1 <= 0.9 * (column.codes >= 0).sum()


def subjects_by_name(table: Table) -> ColumnValues | None:
    named = (column for column in table.all_columns if SUBJECT_NAME.search(column.name))
    return next(
        (x for x in named if _names_groups(x, FEWEST_NAMED) and not _counts_within_subjects(x, table)), None
    )


def _counts_within_subjects(column: ColumnValues, table: Table) -> bool:
    """As "child no." does in each family: 1, 2, 3 and so on, to a different end in each."""
    found = subjects_by_structure(table) if column.kind == "number" else None
    if found is None:
        return False
    each = pd.Series(column.codes).groupby(found[0].codes).agg(["size", "max", "nunique"])
    counts = (each["size"] == each["max"] + 1) & (each["size"] == each["nunique"])
    return counts.mean() > 0.9 and each["size"].nunique() > 1


def subjects_by_structure(table: Table) -> tuple[ColumnValues, list[str]] | None:
    """A column within whose values others never change, and the names of those."""
    target = ColumnValues(table.target_name, "number", table.targets[:SEARCHED_ROWS])
    columns = [ColumnValues(x.name, x.kind, x.array[:SEARCHED_ROWS]) for x in table.all_columns]
    compared = [*columns[: len(table.formats)], target]
    labels_first = sorted(columns, key=lambda column: column.kind != "category")
    candidates = (
        x for x in labels_first if not CALENDAR_NAME.search(x.name) and _names_groups(x, FEWEST_UNNAMED)
    )
    found = []
    for column, _ in zip(candidates, range(SEARCHED_COLUMNS), strict=False):
        constant = _constant_within(column, [other for other in compared if other.name != column.name])
        levels = column.codes.max() + 1
        stands_together = np.count_nonzero(np.diff(column.codes)) < 1.1 * levels
        # One constant column may be a mere recoding, or a coarser grouping such as a city's state.
        has_own_amount = any(
            x.kind == "number" and x.codes.max() >= levels / 2 for x in constant if x is not target
        )
        if len(constant) > 1 or (has_own_amount and (column.kind == "category" or stands_together)):
            found.append((levels, column.name, [other.name for other in constant]))
    if not found:
        return None
    _, name, names = max(found, key=lambda each: each[0])
    return next(column for column in table.all_columns if column.name == name), names


def _constant_within(column: ColumnValues, others: list[ColumnValues]) -> list[ColumnValues]:
    random = np.random.default_rng(0)
    order = random.permutation(len(column.codes))
    order = order[np.argsort(column.codes[order], kind="stable")]
    codes = column.codes[order]
    places = random.permutation(np.flatnonzero((codes[1:] == codes[:-1]) & (codes[1:] >= 0)))[:PAIRS]
    first, second = order[places], order[places + 1]
    changes = np.array([x.codes[first] != x.codes[second] for x in others])
    differs = changes.any(axis=0)  # copies of a row say nothing
    first, strangers = first[differs], random.permutation(second[differs])
    by_chance = [(x.codes[first] != x.codes[strangers]).sum() for x in others]
    return [
        other
        for other, seen, expected in zip(others, changes.sum(axis=1), by_chance, strict=True)
        if expected >= FEWEST_CHANGES and seen <= 0.02 * expected
    ]
