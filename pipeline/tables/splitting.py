"""Seeded train and test rows, chosen so that the score holds on new data."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.errors import GlassnetError
from .names import counted, find_name
from .settings import SplitMethod
from .structure import copies, is_in_order, rises_in_runs, subjects_by_name, subjects_by_structure
from .table import ColumnValues, Table

FEW_COPIES = 0.01  # a smaller share of the rows leaves a split as good as random
TIME_BLOCKS = 40


@dataclass(frozen=True, eq=False)
class Split:
    """Places in the table, in rising order."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Scheme:
    """How a table is split."""

    method: str  # random, group, time or test_file
    reason: str  # a sentence
    groups: np.ndarray | None = None  # of each row; a group stays on one side. Under time, its rank
    column: str | None = None  # of the subjects, or of the time

    def held_out_together(self, rows: np.ndarray) -> np.ndarray | None:
        """Groups among some rows, so that validation is as hard as the test."""
        if self.groups is None:
            return None
        own = self.groups[rows]
        return own * TIME_BLOCKS // (own.max() + 1) if self.method == "time" else own


RANDOM = Scheme("random", "The split is random, as asked.")


def choose_scheme(table: Table, wanted: SplitMethod, *, group: str | None, time: str | None) -> Scheme:
    columns = table.all_columns

    def named(name: str) -> ColumnValues:
        return columns[find_name(name, [column.name for column in columns])]

    if table.rows_from_test_file:
        return Scheme("test_file", "The test rows are those of test_file, as asked.")
    if wanted == "random":
        return RANDOM
    if group:
        return _by_subject(named(group), "as asked")
    if time:
        return _by_time(named(time), "as asked")
    dates = [column for column in columns if column.kind == "date" and wanted != "group"]
    if wanted != "time" and (subjects := subjects_by_name(table)):
        return _by_subject(subjects, "as its name suggests repeated subjects")
    for date in filter(is_in_order, dates):
        return _by_time(date, "as the rows stand in that order")
    if wanted != "time" and (found := subjects_by_structure(table)):
        subjects, constant = found
        return _by_subject(
            subjects, f"as {' and '.join(constant[:2])} never change{'s' * (len(constant) == 1)} within one"
        )
    for date in filter(rises_in_runs, dates):
        return _by_time(date, "as the rows follow it in long runs")
    if wanted == "time" and len(dates) == 1:
        return _by_time(dates[0], "as asked")
    if wanted != "auto":
        raise GlassnetError(f"split={wanted} finds no one column to go by; name it with {wanted}=COLUMN")
    return _by_copies(table)


def _by_subject(column: ColumnValues, why: str) -> Scheme:
    groups = column.codes
    if (count := groups.max() + 1) < 2:
        raise GlassnetError(f'"{column.name}" names fewer than two groups; give group another column')
    nameless = groups < 0
    groups = np.where(nameless, count + nameless.cumsum() - 1, groups)
    reason = f"Each of the {count:,} values of {column.name} stays on one side, {why}."
    return Scheme("group", reason, groups, column.name)


def _by_time(column: ColumnValues, why: str) -> Scheme:
    if column.kind == "category":
        raise GlassnetError(f'"{column.name}" holds text; give time a column of dates or numbers')
    if column.codes.max() < 1:
        raise GlassnetError(f'"{column.name}" has fewer than two values; give time another column')
    ranks = pd.Series(column.codes).where(column.codes >= 0).ffill().bfill().to_numpy(int)
    return Scheme("time", f"The test rows are the latest by {column.name}, {why}.", ranks, column.name)


def _by_copies(table: Table) -> Scheme:
    groups = copies(table)
    if groups is None:
        return Scheme(
            "random", "The split is random: no copied rows, repeated subjects or order in time were found."
        )
    repeats = len(groups) - groups.max() - 1
    reason = f"Copies of a row stay on one side, as the table has {counted(repeats, 'copy', 'copies')}."
    if repeats < FEW_COPIES * len(groups):
        return Scheme("random", f"The split is random. {reason}", groups)
    return Scheme("group", reason, groups)


def split_rows(table: Table, scheme: Scheme, *, test_fraction: float, seed: int) -> Split:
    rows = len(table.targets)
    wanted = math.ceil(round(test_fraction * rows, 9))  # 0.07 * 100 is a little over 7
    groups = np.arange(rows) if scheme.groups is None else scheme.groups
    if scheme.method == "test_file":
        is_test = np.arange(rows) >= rows - table.rows_from_test_file
    elif scheme.method == "time":
        earlier = np.bincount(groups).cumsum()[:-1]
        is_test = groups > np.abs(earlier - (rows - wanted)).argmin()
    else:
        classes = table.targets if table.task == "classification" else np.zeros(rows, int)
        is_test = _stratified(groups, classes, wanted, np.random.default_rng(seed))[groups]
    return Split(train=np.flatnonzero(~is_test), test=np.flatnonzero(is_test))


def _stratified(
    groups: np.ndarray, classes: np.ndarray, wanted: int, random: np.random.Generator
) -> np.ndarray:
    """Which groups are tested. Each class keeps its share, and a training group."""
    group_sizes, by_rarity = np.bincount(groups), np.argsort(np.bincount(classes), kind="stable")
    rarest = np.full(len(group_sizes), len(by_rarity))
    np.minimum.at(rarest, groups, np.argsort(by_rarity)[classes])
    strata = by_rarity[rarest]  # a group counts for the rarest class in it
    sizes = np.bincount(strata, group_sizes).astype(int)
    most = np.maximum(sizes - 1, 0)

    test_count = max(1, min(wanted, len(groups) - 2, most.sum()))
    shares = sizes * test_count / len(groups)
    quotas = np.minimum(shares.astype(int), most)
    while quotas.sum() < test_count:
        quotas[np.where(quotas < most, shares - quotas, -np.inf).argmax()] += 1

    shuffled, is_test = random.permutation(len(group_sizes)), np.zeros(len(group_sizes), bool)
    for stratum, quota in enumerate(quotas):
        own = shuffled[strata[shuffled] == stratum][:-1]
        is_test[own] = group_sizes[own].cumsum() - group_sizes[own] / 2 < quota
    is_test[shuffled[0]] |= not is_test.any()
    return is_test
