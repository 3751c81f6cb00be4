"""Two classes of points in the plane, seeded, in three shapes of rising difficulty."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from jaxtyping import Float, Int
from pydantic import Field

from ..base.settings import Settings

PointSet = Literal["separable", "wedge", "curved"]

EXTENT = 2.0
# No point lies this close to the boundary, so a model of the right form can get every one right.
MARGIN = 0.15


class Points(Settings):
    shape: PointSet
    count: Annotated[int, Field(ge=40, le=100_000)]
    test_fraction: Annotated[float, Field(ge=0.05, le=0.75)]


# Roughly the distance from the boundary: positive inside class 1, negative outside.
DEPTH_INSIDE: dict[PointSet, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "separable": lambda x, y: 0.6 * x + 0.8 * y,
    # Under both of two lines that meet at the top.
    "wedge": lambda x, y: (2.0 - y - 3.0 * np.abs(x)) / np.sqrt(10),
    # An oval. Two hidden units cannot enclose a region, so this takes at least three.
    "curved": lambda x, y: 1.45 - np.hypot(0.9 * x + 0.2 * y, y),
}


def make_points(
    shape: PointSet, *, count: int, seed: int
) -> tuple[Float[np.ndarray, "count 2"], Int[np.ndarray, " count"]]:
    """Points from the square ±2 and their labels, 0 or 1, with the classes equally common."""
    random = np.random.default_rng(seed)
    labels = random.permutation(count) % 2
    points = np.empty((count, 2), np.float32)
    misplaced = np.ones(count, dtype=bool)
    while misplaced.any():
        points[misplaced] = random.uniform(-EXTENT, EXTENT, (misplaced.sum(), 2))
        misplaced = DEPTH_INSIDE[shape](*points.T) * (2 * labels - 1) < MARGIN
    return points, labels
