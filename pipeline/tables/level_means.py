"""Target encoding, which carries the signal of a category with more levels than can have an input each."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..base.files import digest
from ..base.scaling import Scale
from .formats import category_key
from .table import Table

MIN_ROWS_PER_MEAN, MIN_ROWS_JUDGED = 3, 30
MOST_CLASSES, FOLDS = 10, 10
SHRINKAGES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
CLEARLY = 4  # standard errors


@dataclass(frozen=True, eq=False)
class TrainingTargets:
    table: Table
    rows: np.ndarray
    groups: np.ndarray | None

    @cached_property
    def targets(self) -> np.ndarray:
        """(row, output), centred: the standardized target, or indicators of the commonest classes."""
        own = self.table.targets[self.rows]
        if self.table.task == "regression":
            return Scale.of(own).apply(own)[:, None]
        commonest = np.argsort(-np.bincount(own), kind="stable")
        indicators = own[:, None] == commonest[: MOST_CLASSES if len(commonest) > 2 else 1]
        return indicators - indicators.mean(axis=0)

    @cached_property
    def folds(self) -> np.ndarray:
        groups = np.arange(len(self.rows)) if self.groups is None else self.groups
        return np.random.default_rng(0).permutation(groups.max() + 1)[groups] % FOLDS

    def means(self, places: np.ndarray, shrinkage: float, counted: np.ndarray) -> np.ndarray:
        """(level, output), over the counted rows. `places` holds each row's level."""
        own, levels = places[counted], places.max() + 1
        sums = np.column_stack([np.bincount(own, each, levels) for each in self.targets[counted].T])
        return sums / (np.bincount(own, minlength=levels)[:, None] + shrinkage)

    def means_of_others(self, places: np.ndarray, shrinkage: float) -> np.ndarray:
        """(row, output): the mean of each row's level in the other folds."""
        means, known = np.zeros_like(self.targets), places >= 0
        for fold in range(FOLDS):
            inside = self.folds == fold
            means[known & inside] = self.means(places, shrinkage, known & ~inside)[places[known & inside]]
        return means


@dataclass(frozen=True, eq=False)
class LevelMeans:
    """The target's mean in each of many levels, shrunk towards the mean of all."""

    keys: np.ndarray  # digests, as a level may be a name
    means: np.ndarray  # (level, output), standardized
    shrinkage: float  # in rows
    spread: float

    @classmethod
    def fit(cls, column: pd.Series, training: TrainingTargets, unnamed: np.ndarray) -> LevelMeans | None:
        """None unless they predict rows that they were not taken from, among the `unnamed` ones."""
        codes = column.cat.codes.to_numpy()
        counts = np.bincount(codes[codes >= 0], minlength=1)
        levels = np.flatnonzero(counts >= MIN_ROWS_PER_MEAN)
        places = pd.Index(levels).get_indexer(pd.Index(codes))
        judged = unnamed & (places >= 0)
        if judged.sum() < MIN_ROWS_JUDGED:
            return None
        trials = {rows: training.means_of_others(places, rows) for rows in SHRINKAGES}
        errors = {rows: np.square(training.targets - means)[judged].sum() for rows, means in trials.items()}
        best = min(errors, key=errors.__getitem__)
        agreement = (trials[best] * training.targets)[judged].sum(axis=1)
        if agreement.sum() <= CLEARLY * np.linalg.norm(agreement):
            return None
        spread = float(trials[best].std())
        keys, order = np.unique(_keys(column.cat.categories[levels]), return_index=True)
        return cls(keys, training.means(places, best, places >= 0)[order] / spread, best, spread)

    def places(self, column: pd.Series) -> np.ndarray:
        """-1 for a level without a mean."""
        values = pd.Categorical(column)
        return np.append(pd.Index(self.keys).get_indexer(pd.Index(_keys(values.categories))), -1)[
            values.codes
        ]


def _keys(labels: Iterable[str]) -> np.ndarray:
    return np.array([int(digest(category_key(label)), 16) for label in labels], np.uint64)
