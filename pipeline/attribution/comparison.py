"""How close DeepExplainer and the gradient methods come to Shapley values."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .deep import NotApplicableError, deep_values
from .gradients import gradient, gradient_times_input, integrated_gradients
from .inputs import Players, as_floats, column_owners
from .results import Attribution, MethodResult

# DeepExplainer runs the model forward and backward on the whole background, for each row and output.
DEEP_NUMBERS = 40_000_000  # in those passes' inputs and a typical hidden layer
TYPICAL_UNITS = 64
DEEP_PASSES = 500
MOST_SLOPES = 1_000_000  # that a gradient method finds, over its rows, columns and outputs
FEWEST_ROWS = 10


def compare_methods(
    model: nn.Module,
    rows: Any,
    background: Any,
    reference: Attribution,
    *,
    players: Players | None = None,
    on_timed: Callable[[str, float], None] | None = None,
) -> list[MethodResult]:
    """Judge each method against `reference`, the Shapley values of the same rows.

    `on_timed` is told the seconds that each method took. They stay out of the reproducible results.
    """
    import shap  # noqa: F401  # seconds of loading that are not DeepExplainer's own time

    rows, background = as_floats(rows, model, "rows"), as_floats(background, model, "background")
    owners = column_owners(players, rows.shape[1])
    # Tables are often sorted, so a method that cannot afford every row gets rows drawn at random.
    shuffled, outputs = np.random.default_rng(0).permutation(len(rows)), len(reference.base_values)
    some = np.sort(shuffled[: max(FEWEST_ROWS, MOST_SLOPES // (rows.shape[1] * outputs))])
    deep_count, deep_background, against = _within_deep_limits(len(some), background, outputs)
    centre = background.mean(dim=0)
    methods: dict[str, tuple[Callable[[Tensor], np.ndarray], np.ndarray, str]] = {
        "DeepExplainer": (
            lambda x: deep_values(model, x, deep_background),
            np.sort(shuffled[:deep_count]),
            against,
        ),
        "Gradient": (lambda x: gradient(model, x), some, "A slope, not a share of the prediction."),
        "Gradient × input": (
            lambda x: gradient_times_input(model, x),
            some,
            "Measured from an input of zero.",
        ),
        "Integrated gradients": (
            lambda x: integrated_gradients(model, x, centre),
            some,
            "Along the line from the background's mean.",
        ),
    }
    results = []
    for name, (method, covered, note) in methods.items():
        if len(covered) < len(rows):
            note += f" On {len(covered):,} rows drawn at random from {len(rows):,}."
        started = time.perf_counter()
        try:
            by_column = method(rows[covered])
        except NotApplicableError as reason:
            results.append(MethodResult(name, covered, None, None, None, f"{reason}."))
            continue
        if on_timed:
            on_timed(name, time.perf_counter() - started)
        values = np.stack(
            [by_column[:, owners == player].sum(axis=1) for player in np.unique(owners)], axis=1
        )
        truth = reference.values[covered]
        results.append(
            MethodResult(
                name, covered, values, relative_error(values, truth), rank_agreement(values, truth), note
            )
        )
    return results


def relative_error(values: np.ndarray, truth: np.ndarray) -> float | None:
    """Summed absolute error over summed absolute value; None if the truth is all zero."""
    return float(np.abs(values - truth).sum() / np.abs(truth).sum()) if truth.any() else None


def rank_agreement(values: np.ndarray, truth: np.ndarray) -> float | None:
    """Spearman's correlation of the players' mean absolute values; None if either ranks them all alike."""
    from scipy.stats import spearmanr

    importances = [np.abs(array).mean(axis=(0, 2)) for array in (values, truth)]
    return float(spearmanr(*importances).statistic) if all(np.ptp(each) for each in importances) else None


def _within_deep_limits(rows: int, background: Tensor, outputs: int) -> tuple[int, Tensor, str]:
    """Give up rows first: a smaller background would add an error that is not DeepExplainer's own."""
    pairs = DEEP_NUMBERS // (background.shape[1] + TYPICAL_UNITS)
    rows = min(rows, max(FEWEST_ROWS, min(DEEP_PASSES, pairs // len(background)) // outputs))
    room = max(1, pairs // (rows * outputs))
    if room >= len(background):
        return rows, background, "Against the whole background."
    drawn = torch.from_numpy(np.random.default_rng(0).choice(len(background), room, replace=False))
    against = f"Against {room:,} background rows drawn from {len(background):,}, which adds to its error."
    return rows, background[drawn], against
