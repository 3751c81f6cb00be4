"""Generate a seeded 2-D data set, and split it."""

import numpy as np

from ...base.settings import Seed, Settings
from ...tables.points import Points, make_points
from ..study import PREPARED, Study
from .results import Sample


class Needs(Settings):
    points: Points
    seed: Seed


def prepare(study: Study) -> None:
    needs = Needs.of(study.settings)
    points, labels = make_points(needs.points.shape, count=needs.points.count, seed=needs.seed)
    is_test = np.arange(len(labels)) < needs.points.test_fraction * len(labels)  # their order is random
    study.save(PREPARED, Sample(points, labels, is_test))
