"""How good predictions are: R² for regression, accuracy for classification."""

import numpy as np

from ..scaling import Scale
from ..validation import Task


def score(predictions: np.ndarray, targets: np.ndarray, task: Task) -> float:
    """The score of what `mlp.predict` gives: values [row], or class probabilities [row, class]."""
    if task == "classification":
        return float(np.mean(predictions.argmax(axis=1) == targets))
    if np.ptp(targets) == 0:
        return float((targets == predictions).all())  # R² is undefined; this is scikit-learn's convention
    return float(1 - np.mean(((targets - predictions) / Scale.of(targets).spread) ** 2))


def constant_score(train_targets: np.ndarray, test_targets: np.ndarray, task: Task) -> float:
    """The test score of having learned nothing: always the training rows' mean, or their commonest class."""
    if task == "classification":
        return score(np.bincount(train_targets)[None], test_targets, task)
    return score(train_targets.mean(dtype=np.float64, keepdims=True), test_targets, task)
