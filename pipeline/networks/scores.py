"""How good predictions are: R² for regression, accuracy for classification."""

import numpy as np

from ..validation import Task


def score(predictions: np.ndarray, targets: np.ndarray, task: Task) -> float:
    """The score of what `mlp.predict` gives: values [row], or class probabilities [row, class]."""
    if task == "classification":
        return float(np.mean(predictions.argmax(axis=1) == targets))
    targets = targets.astype(np.float64)
    error = np.mean((targets - predictions) ** 2)
    if np.ptp(targets) == 0:
        return float(error == 0)  # R² is undefined; this is scikit-learn's convention
    return float(1 - error / targets.var())


def constant_score(train_targets: np.ndarray, test_targets: np.ndarray, task: Task) -> float:
    """The test score of having learned nothing: always the training rows' mean, or their commonest class."""
    if task == "classification":
        return score(np.bincount(train_targets)[None], test_targets, task)
    return score(train_targets.mean(dtype=np.float64, keepdims=True), test_targets, task)
