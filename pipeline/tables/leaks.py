"""Columns that give the target away alone."""

from dataclasses import dataclass

import numpy as np

from ..base.scaling import Scale
from .splitting import Split
from .table import ColumnValues, Table

# Shares of the target's variance. That a cell is filled at all is seldom an honest predictor.
BY_VALUE, BY_PRESENCE = 0.95, 0.7
MOST_ROWS, FEWEST_TEST_ROWS = 3000, 10


@dataclass(frozen=True)
class Leak:
    column: str
    explained: float  # the share of the target's variance on test rows; for classes, of their indicators'
    by_presence: bool  # whether it is enough to know if the cell is filled


def find_leaks(table: Table, split: Split) -> list[Leak]:
    """The strongest first."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # reports need only `Leak`

    random = np.random.default_rng(0)
    train, test = (random.permutation(rows)[:MOST_ROWS] for rows in (split.train, split.test))
    rows, known = np.append(train, test), len(train)
    is_regression = table.task == "regression"
    answers = table.targets[rows]
    if is_regression:
        answers = Scale.of(answers).apply(answers)
    targets = answers[:, None] if is_regression else np.eye(len(table.classes))[answers]
    variance = targets[known:].var(axis=0).sum()
    if len(test) < FEWEST_TEST_ROWS or not variance:
        return []

    def explained_by(levels: np.ndarray) -> float:
        """A level predicts its training rows' mean."""
        levels = np.unique(levels, return_inverse=True)[1]
        sums = np.tile(1e-6 * targets[:known].mean(axis=0), (int(levels.max()) + 1, 1))
        np.add.at(sums, levels[:known], targets[:known])
        means = sums / (np.bincount(levels[:known], minlength=len(sums))[:, None] + 1e-6)
        return float(1 - np.square(targets[known:] - means[levels[known:]]).sum(axis=1).mean() / variance)

    tree = (DecisionTreeRegressor if is_regression else DecisionTreeClassifier)(
        max_leaf_nodes=max(32, len(table.classes)), min_samples_leaf=2, random_state=0
    )
    leaks = []
    for column in table.all_columns[: len(table.formats)]:
        levels = ColumnValues(column.name, column.kind, column.array[rows]).codes
        if (share := explained_by(levels >= 0)) >= BY_PRESENCE:
            leaks.append(Leak(column.name, share, by_presence=True))
            continue
        if column.kind != "category":
            levels = tree.fit(levels[:known, None], answers[:known]).apply(levels[:, None])
        if (share := explained_by(levels)) >= BY_VALUE:
            leaks.append(Leak(column.name, share, by_presence=False))
    return sorted(leaks, key=lambda leak: -leak.explained)
