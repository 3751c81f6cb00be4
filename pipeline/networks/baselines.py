"""The models that a network has to beat."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression

from ..base.scaling import Scale
from ..base.settings import Task
from .models import Examples, TableModel

BASELINES: dict[str, dict[Task, Any]] = {
    "linear": {
        # Inputs are float32, so a direction this much weaker than the strongest is only their rounding.
        "regression": LinearRegression(tol=1e-6),
        "classification": LogisticRegression(max_iter=1000),
    },
    "boosting": {
        "regression": HistGradientBoostingRegressor(random_state=0),
        "classification": HistGradientBoostingClassifier(random_state=0),
    },
    "constant": {"regression": DummyRegressor(), "classification": DummyClassifier()},
}


def fit_baseline(name: str, examples: Examples, task: Task) -> TableModel:
    model = clone(BASELINES[name][task])
    if task == "regression":
        scale = Scale.of(examples.targets)
        model = TransformedTargetRegressor(
            model, func=scale.apply, inverse_func=scale.undo, check_inverse=False
        )
    elif hasattr(model, "early_stopping") and 1 in np.bincount(examples.targets):
        model.set_params(early_stopping=False)  # it cannot hold out a share of a class of one row
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(examples.inputs.astype(np.float64), examples.targets)
