"""Exact values of scikit-learn's tree models from shap's TreeExplainer, wherever its definition is ours."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .results import Attribution

# The method whose output is a sum of leaves. Boosting's probabilities are not: shap only rescales to them.
SUM_OF_LEAVES = {
    "DecisionTreeRegressor": "predict",
    "RandomForestRegressor": "predict",
    "ExtraTreesRegressor": "predict",
    "GradientBoostingRegressor": "predict",
    "HistGradientBoostingRegressor": "predict",
    "DecisionTreeClassifier": "predict_proba",
    "RandomForestClassifier": "predict_proba",
    "ExtraTreesClassifier": "predict_proba",
    "GradientBoostingClassifier": "decision_function",
    "HistGradientBoostingClassifier": "decision_function",
}
MOST_NODES = 2**15 - 1  # shap numbers a tree's nodes in 16 bits
LEVEL_WORK = 150  # for each level of a tree, row and background row


def attribute_trees(
    function: Callable[[Any], Any], rows: Any, background: Any, *, budget: float
) -> Attribution | None:
    """None for any other model, beyond the budget, or if shap does not reproduce the model's own outputs."""
    model: Any = getattr(function, "__self__", None)
    is_known = type(model).__module__.startswith("sklearn.") and type(model).__name__ in SUM_OF_LEAVES
    if not is_known or SUM_OF_LEAVES[type(model).__name__] != function.__name__:
        return None
    if getattr(model, "is_categorical_", None) is not None:
        return None
    import shap

    try:
        with warnings.catch_warnings(action="ignore"):
            own, others = (np.asarray(table, np.float64) for table in (rows, background))
            explainer = shap.TreeExplainer(
                model,
                shap.maskers.Independent(others, max_samples=len(others)),
                feature_perturbation="interventional",
            )
            trees = explainer.model
            work = (
                len(own)
                * len(others)
                * trees.num_nodes.size
                * trees.max_depth
                * LEVEL_WORK
                * trees.num_outputs
            )
            if work > budget or trees.num_nodes.max() > MOST_NODES:
                return None
            values = np.reshape(explainer.shap_values(own, check_additivity=False), (*own.shape, -1))
            outputs, usual = (np.reshape(function(table), (len(table), -1)) for table in (rows, background))
    except Exception:  # shap refuses what it cannot read in many ways, and the engine serves every model
        return None
    base = usual.mean(axis=0)
    if not np.abs(values.sum(axis=1) + base - outputs).max() <= 1e-5 * np.ptp(np.vstack([outputs, usual])):
        return None
    method = (
        f"Exact Shapley values against the whole background of {len(others):,} rows, by shap's TreeExplainer."
    )
    return Attribution(values, base, np.zeros_like(values), exact=True, method=method)
