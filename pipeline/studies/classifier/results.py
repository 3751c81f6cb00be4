"""What the steps of a 2-D classifier study hand on."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from ...networks.models import Weights


@dataclass(frozen=True)
class Sample:
    points: Float[np.ndarray, "point 2"]
    labels: Int[np.ndarray, " point"]
    is_test: Bool[np.ndarray, " point"]


@dataclass(frozen=True)
class Classifier:
    accuracy: float  # on the test points
    surface: Float[np.ndarray, "y x"]  # the probability of class 1


@dataclass(frozen=True)
class Fit:
    network: Classifier
    baseline: Classifier
    weights: Weights
    axis: Float[np.ndarray, " x"]  # of the surfaces, in both directions
    last_hidden: Float[np.ndarray, "point unit"]
    curves: dict[str, list[float]]
    key: str
