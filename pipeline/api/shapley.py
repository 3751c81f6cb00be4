"""Shapley values of a user's own model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shap
import torch

from ..attribution.any_model import as_frame, attribute_any
from ..attribution.engine import BUDGET, PERMUTATIONS
from ..attribution.explanation import as_explanation
from ..attribution.plans import OnJobs
from ..attribution.problem import Players, numbers_of
from ..attribution.results import Attribution
from ..attribution.settings import Method
from ..base.errors import GlassnetError


def shapley_values(
    model: Any,
    rows: Any,
    background: Any,
    *,
    feature_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    players: Players | None = None,
    method: Method = "auto",
    budget: float = BUDGET,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    on_progress: OnJobs | None = None,
) -> shap.Explanation:
    """Interventional Shapley values of any model, against the whole background.

    Args:
        model: A torch module or a function from (rows, columns) to (rows,) or (rows, outputs), or an
            estimator or pipeline. Of a classifier, the probabilities are explained.
        rows: (rows, columns), or one row: an array, a tensor or a DataFrame, which may hold text.
        background: (background rows, columns), whose cells stand in for absent features. If both
            have column names, the model gets the columns in the background's order.
        feature_names: One for each player. By default, a DataFrame's column names.
        output_names: One for each output.
        players: Groups of columns that count as one feature, such as a category's one-hot columns.
        method: "auto" is exact if that fits the budget, and otherwise "sampled". "exact" goes beyond it.
        budget: The most work for the whole call, in multiply-adds or their equivalent.
        permutations: About how many orders of the players to sample for each row, if the budget allows.
        seed: Of the sampling.
        on_progress: Called with the number of jobs done, and their total.

    Returns:
        Values of shape (rows, players), or (rows, players, outputs) for several outputs. `.exact` says
        whether they are exact, `.method` how they were found, and `.error_std` holds their standard errors.

    >>> shapley_values(lambda x: 2 * x.sum(axis=1), [[1.0, 5.0]], [[0.0, 0.0], [0.0, 2.0]]).values
    array([[2., 8.]])
    """
    rows = _aligned(rows, background)
    result = attribute_any(
        model,
        rows,
        background,
        players=players,
        method=method,
        budget=budget,
        permutations=permutations,
        seed=seed,
        on_progress=on_progress,
    )
    return _explanation(result, _features(rows, players, feature_names), output_names)


def shapley_interactions(
    model: Any,
    rows: Any,
    background: Any,
    *,
    feature_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    players: Players | None = None,
    method: Method = "auto",
    budget: float = BUDGET,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    on_progress: OnJobs | None = None,
) -> shap.Explanation:
    """Exact pairwise interaction values, (rows, players, players[, outputs]). See `shapley_values`.

    As in `shap.TreeExplainer`, a pair's interaction index is halved between its two cells, and the diagonal
    holds the main effects, so summing over either player axis gives the Shapley values.
    """
    rows = _aligned(rows, background)
    result = attribute_any(
        model,
        rows,
        background,
        players=players,
        interactions=True,
        method=method,
        budget=budget,
        permutations=permutations,
        seed=seed,
        on_progress=on_progress,
    )
    if result.interactions is None:
        raise GlassnetError(
            "interactions are never sampled, and exact ones would pass the budget of work or of memory; "
            "pass a larger budget, or fewer players, rows or background rows"
        )
    return _explanation(result, _features(rows, players, feature_names), output_names, interactions=True)


def _labels(table: Any) -> list[Any] | None:
    """The column labels of a DataFrame, or of a Series that holds one row."""
    return list(table.axes[-1]) if hasattr(table, "axes") else None


def _aligned(rows: Any, background: Any) -> Any:
    """The rows with their columns in the order of the background, which is usually the training data."""
    wanted, found = _labels(background), _labels(rows)
    if wanted is None or found is None or wanted == found:
        return rows
    if unmatched := set(wanted) ^ set(found):
        raise GlassnetError(
            f"only one of the rows and the background has the columns {sorted(map(str, unmatched))}; "
            "give both the same columns"
        )
    if len(set(wanted)) < max(len(wanted), len(found)):
        raise GlassnetError("a column name repeats, so the rows need their columns in the background's order")
    return rows.reindex(wanted, axis=rows.ndim - 1)


def _features(
    rows: Any, players: Players | None, names: Sequence[str] | None
) -> tuple[np.ndarray, list[str]]:
    """Each player's data and name. A group shows which column is hot if it is one-hot, or else its mean."""
    cells = rows.detach().cpu().double() if isinstance(rows, torch.Tensor) else rows
    try:
        table = np.atleast_2d(numbers_of(cells).astype(np.float64))
    except TypeError, ValueError:
        table = as_frame(cells, "rows").to_numpy(object)
    groups = [[column] for column in range(table.shape[1])] if players is None else players
    labels = _labels(rows) or [f"Feature {column}" for column in range(table.shape[1])]

    data = table[:, [group[0] for group in groups]]
    for player, group in enumerate(groups):
        if len(group) > 1 and table.dtype != object:
            own = table[:, list(group)]
            one_hot = np.isin(own, (0, 1)).all() and (own.sum(axis=1) == 1).all()
            data[:, player] = own.argmax(axis=1) if one_hot else own.mean(axis=1)
    joined = [" + ".join(str(labels[column]) for column in group) for group in groups]
    return data, joined if names is None else _one_each(names, len(groups), "feature")


def _one_each(names: Sequence[str], count: int, kind: str) -> list[str]:
    if len(names) != count:
        raise GlassnetError(f"`{kind}_names` has {len(names)} names for {count} {kind}s; give one for each")
    return [str(name) for name in names]


def _explanation(
    result: Attribution,
    features: tuple[np.ndarray, list[str]],
    output_names: Sequence[str] | None,
    *,
    interactions: bool = False,
) -> shap.Explanation:
    names = None if output_names is None else _one_each(output_names, len(result.base_values), "output")
    return as_explanation(result, *features, names, interactions=interactions)
