"""Seeded train and test rows."""

import math
from dataclasses import dataclass

import numpy as np

from .table import Table


@dataclass(frozen=True, eq=False)
class Split:
    """Places in the table, in rising order."""

    train: np.ndarray
    test: np.ndarray


def split_rows(table: Table, *, test_fraction: float, seed: int) -> Split:
    """A random split of the same sizes for every seed. Each class keeps its share, and a training row."""
    row_count = len(table.targets)
    groups = table.targets if table.task == "classification" else np.zeros(row_count, int)
    sizes = np.bincount(groups)
    wanted = math.ceil(round(test_fraction * row_count, 9))  # 0.07 * 100 is a little over 7
    test_count = max(1, min(wanted, row_count - max(2, len(sizes))))

    shares = sizes * test_count / row_count
    quotas = np.minimum(shares.astype(int), sizes - 1)
    while quotas.sum() < test_count:
        quotas[np.where(quotas < sizes - 1, shares - quotas, -np.inf).argmax()] += 1

    shuffled = np.random.default_rng(seed).permutation(row_count)
    shuffled_groups = groups[shuffled]
    is_test = np.zeros(row_count, bool)
    for group, quota in enumerate(quotas):
        is_test[shuffled[shuffled_groups == group][:quota]] = True
    return Split(train=np.flatnonzero(~is_test), test=np.flatnonzero(is_test))
