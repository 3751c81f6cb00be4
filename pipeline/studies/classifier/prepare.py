"""Generate a seeded 2-D data set, and split it."""

import numpy as np

from ... import storage
from ...tables.points import make_points
from ...validation import Seed, Settings
from ..study import Study
from . import files
from .settings import Points


class Needs(Settings):
    points: Points
    seed: Seed


def prepare(study: Study) -> None:
    needs = study.read(Needs)
    points, labels = make_points(needs.points.shape, count=needs.points.count, seed=needs.seed)
    is_test = np.arange(len(labels)) < needs.points.test_fraction * len(labels)  # their order is random
    storage.save(study.results / files.POINTS, files.Sample(points, labels, is_test))
