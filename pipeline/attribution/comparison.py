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
DEEP_FEWEST_ROWS = 10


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
    every_row = np.arange(len(rows))
    deep_rows, deep_background, deep_note = _within_deep_limits(rows, background, len(reference.base_values))
    methods: dict[str, tuple[Callable[[], np.ndarray], str]] = {
        "DeepExplainer": (lambda: deep_values(model, rows[deep_rows], deep_background), deep_note),
        "Gradient": (lambda: gradient(model, rows), "A slope, not a share of the prediction."),
        "Gradient × input": (lambda: gradient_times_input(model, rows), "Measured from an input of zero."),
        "Integrated gradients": (
            lambda: integrated_gradients(model, rows, background.mean(dim=0)),
            "Along the line from the background's mean.",
        ),
    }
    results = []
    for name, (method, note) in methods.items():
        started, covered = time.perf_counter(), deep_rows if name == "DeepExplainer" else every_row
        try:
            by_column = method()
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


def _within_deep_limits(rows: Tensor, background: Tensor, outputs: int) -> tuple[np.ndarray, Tensor, str]:
    """Give up rows first: a smaller background would add an error that is not DeepExplainer's own."""
    pairs = DEEP_NUMBERS // (rows.shape[1] + TYPICAL_UNITS)
    passes = min(DEEP_PASSES, pairs // len(background))
    random = np.random.default_rng(0)  # tables are often sorted, so their first rows are not typical
    kept_rows = np.sort(random.permutation(len(rows))[: max(DEEP_FEWEST_ROWS, passes // outputs)])
    room = max(1, pairs // (len(kept_rows) * outputs))
    which = (
        "On all rows"
        if len(kept_rows) == len(rows)
        else f"On {len(kept_rows):,} rows drawn at random from {len(rows):,}"
    )
    if room >= len(background):
        return kept_rows, background, f"{which}, against the whole background."
    drawn = torch.from_numpy(random.choice(len(background), room, replace=False))
    against = f"{room:,} background rows drawn from {len(background):,}, which adds to its error"
    return kept_rows, background[drawn], f"{which}, against {against}."
