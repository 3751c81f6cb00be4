"""What a model learns from."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Shaped

from ..validation import Task


@dataclass(frozen=True)
class Examples:
    """The training rows of one split. Targets are numbers, or class indices counted from 0."""

    inputs: Float[np.ndarray, "row column"]
    targets: Shaped[np.ndarray, " row"]


def output_count(task: Task, classes: int) -> int:
    """One value for regression, one log-odds for two classes, and otherwise one logit per class."""
    return classes if task == "classification" and classes > 2 else 1
