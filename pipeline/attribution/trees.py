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
            # The background is set afterwards, as shap would cut it to 100 rows.
            explainer = shap.TreeExplainer(
                model, np.zeros((1, rows.shape[1])), feature_perturbation="interventional"
            )
            trees = explainer.model
            work = (
                len(rows)
                * len(background)
                * trees.num_nodes.size
                * trees.max_depth
                * LEVEL_WORK
                * trees.num_outputs
            )
            if work > budget or trees.num_nodes.max() > MOST_NODES:
                return None
            own, explainer.data = _as_ranks(trees, rows, background)
            explainer.data_missing = np.isnan(explainer.data)
            values = np.reshape(explainer.shap_values(own, check_additivity=False), (*own.shape, -1))
            outputs, usual = (np.reshape(function(table), (len(table), -1)) for table in (rows, background))
    except Exception:  # shap refuses what it cannot read in many ways, and the engine serves every model
        return None
    base = usual.mean(axis=0)
    if not np.abs(values.sum(axis=1) + base - outputs).max() <= 1e-5 * np.ptp(np.vstack([outputs, usual])):
        return None
    against = f"the whole background of {len(background):,} rows"
    method = f"Exact Shapley values against {against}, by shap's TreeExplainer."
    return Attribution(values, base, np.zeros_like(values), exact=True, method=method)


def _as_ranks(trees: Any, *tables: Any) -> list[np.ndarray]:
    """Cells and thresholds become whole numbers in the same order.

    shap rounds thresholds to float32, which sends a cell that lies next to one down the wrong branch.
    """
    ranked = [np.array(table, trees.input_dtype).astype(np.float64) for table in tables]
    for column in range(ranked[0].shape[1]):
        nodes = (trees.features == column) & (trees.children_left >= 0)
        thresholds, trees.thresholds[nodes] = np.unique(trees.thresholds[nodes], return_inverse=True)
        for cells in (table[:, column] for table in ranked):
            cells[:] = np.where(np.isnan(cells), np.nan, thresholds.searchsorted(cells))
    return ranked
