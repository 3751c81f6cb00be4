"""The models that a network has to beat, and the score that they are compared by."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, r2_score

from ..base.scaling import Scale
from ..base.settings import Task
from .models import Examples, TableModel, predictions_of

BASELINES: dict[str, dict[Task, Any]] = {
    "linear": {
        # Inputs are float32, so a direction this much weaker than the strongest is only their rounding.
        "regression": LinearRegression(tol=1e-6),
        "classification": LogisticRegression(max_iter=1000),
    },
    "constant": {"regression": DummyRegressor(), "classification": DummyClassifier()},
}


def fit_baseline(name: str, examples: Examples, task: Task) -> TableModel:
    """Every class must be among the examples."""
    model = clone(BASELINES[name][task])
    if task == "regression":
        scale = Scale.of(examples.targets)
        model = TransformedTargetRegressor(
            model, func=scale.apply, inverse_func=scale.undo, check_inverse=False
        )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(examples.inputs.astype(np.float64), examples.targets)


def score(model: TableModel, examples: Examples, task: Task) -> float:
    """R², or accuracy."""
    predictions = predictions_of(model, examples.inputs, task)
    if task == "classification":
        return float(accuracy_score(examples.targets, predictions.argmax(axis=1)))
    scale = Scale.of(examples.targets)  # squares in the target's own unit might overflow
    return float(r2_score(scale.apply(examples.targets), scale.apply(predictions)))
