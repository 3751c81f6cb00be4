"""DeepExplainer and the gradient methods, and how close each comes to Shapley values."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..base.errors import GlassnetError
from ..base.ramps import Ramps
from .plans import chunks
from .problem import Players, as_floats, call, column_owners, evaluating
from .results import Attribution, MethodResult

# DeepExplainer runs the model forward and backward on the whole background, for each row and output.
DEEP_NUMBERS = 40_000_000  # in those passes' inputs and a typical hidden layer
TYPICAL_UNITS = 64
DEEP_PASSES = 500
MOST_SLOPES = 1_000_000  # that a gradient method finds, over its rows, columns and outputs
FEWEST_ROWS = 10

# How far the values' sum may be from the prediction, as a share of the outputs' size.
ADDITIVITY_TOLERANCE = 1e-3
SLOPES_PER_BATCH = 2**21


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
    deep_count, deep_background, against = _within_deep_limits(model, len(some), background, outputs)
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


def _within_deep_limits(
    model: nn.Module, rows: int, background: Tensor, outputs: int
) -> tuple[int, Tensor, str]:
    """Give up rows first: a smaller background would add an error that is not DeepExplainer's own."""
    ramps = sum(len(layer.starts) for layer in model.modules() if isinstance(layer, Ramps))
    units = sum(layer.in_features for layer in model.modules() if isinstance(layer, nn.Linear))
    pairs = DEEP_NUMBERS // max(background.shape[1] + TYPICAL_UNITS, units + 2 * ramps)
    rows = min(rows, max(FEWEST_ROWS, min(DEEP_PASSES, pairs // len(background)) // outputs))
    room = max(1, pairs // (rows * outputs))
    if room >= len(background):
        return rows, background, "Against the whole background."
    drawn = torch.from_numpy(np.random.default_rng(0).choice(len(background), room, replace=False))
    against = f"Against {room:,} background rows drawn from {len(background):,}, which adds to its error."
    return rows, background[drawn], against


class NotApplicableError(GlassnetError):
    """DeepExplainer has no rule for some part of the model."""


@torch.enable_grad()
def deep_values(model: nn.Module, rows: Any, background: Any) -> np.ndarray:
    """DeepExplainer's values against the whole background, (rows, columns, outputs)."""
    import shap

    rows, background = as_floats(rows, model, "rows"), as_floats(background, model, "background")
    # DeepExplainer leaves hooks and attributes behind.
    model = copy.deepcopy(model).eval()
    with warnings.catch_warnings():
        # It treats a layer that it does not know as linear, and only warns.
        warnings.filterwarnings("error", message="unrecognized nn.Module")
        try:
            values = shap.DeepExplainer(model, background).shap_values(rows, check_additivity=False)
        except UserWarning as warning:
            layer = str(warning).rpartition(" ")[2]
            raise NotApplicableError(f"DeepExplainer has no rule for {layer} layers") from warning
        except (RuntimeError, IndexError) as error:
            raise NotApplicableError(f"DeepExplainer fails on this model: {error}") from error

    values = np.reshape(values, (*rows.shape, -1))
    with torch.no_grad():
        outputs, usual = (call(model, table).cpu().numpy() for table in (rows, background))
    gap = np.abs(values.sum(axis=1) + usual.mean(axis=0) - outputs).max()
    if gap > ADDITIVITY_TOLERANCE * max(np.abs(outputs).max(), np.abs(usual).max()):
        raise NotApplicableError("DeepExplainer's values do not add up to this model's predictions")
    return values


def gradient(model: nn.Module, rows: Any) -> np.ndarray:
    """Each output's derivative by each column."""
    with evaluating(model):
        return _jacobian(model, as_floats(rows, model, "rows")).numpy()


def gradient_times_input(model: nn.Module, rows: Any) -> np.ndarray:
    """A linear model's Shapley values, if the background's mean is zero."""
    return gradient(model, rows) * as_floats(rows, model, "rows").cpu().double().numpy()[:, :, None]


def integrated_gradients(model: nn.Module, rows: Any, baseline: Any, *, steps: int = 50) -> np.ndarray:
    """The gradient integrated along the straight line from one baseline row, by Gauss-Legendre quadrature."""
    nodes, weights = (torch.from_numpy(array) for array in np.polynomial.legendre.leggauss(steps))
    with evaluating(model):
        start = as_floats(baseline, model, "baseline")
        distances = as_floats(rows, model, "rows") - start
        fractions = ((nodes + 1) / 2).to(start)[:, None, None]
        # Filled in place: small results kept between large passes would pin the memory that those free.
        means = torch.empty(*distances.shape, call(model, start).shape[1], dtype=torch.float64)
        for part in chunks(len(distances), _rows_per_batch(model, start) // steps):
            slopes = _jacobian(model, (start + fractions * distances[part]).flatten(0, 1))
            means[part] = torch.einsum("s,srco->rco", weights / 2, slopes.unflatten(0, (steps, -1)))
    return (means * distances.cpu()[:, :, None]).numpy()


def _rows_per_batch(model: nn.Module, rows: Tensor) -> int:
    return min(4096, SLOPES_PER_BATCH // (rows.shape[1] * call(model, rows[:1].clone()).shape[1]))


@torch.enable_grad()
def _jacobian(model: nn.Module, rows: Tensor) -> Tensor:
    """Rows do not affect each other, so one backward pass serves a whole batch."""
    batches = []
    for part in chunks(len(rows), _rows_per_batch(model, rows)):
        inputs = rows[part].clone().requires_grad_()
        sums = call(model, inputs.clone()).sum(dim=0)  # the model may overwrite what it is given
        batches.append(
            torch.stack([torch.autograd.grad(total, inputs, retain_graph=True)[0] for total in sums], 2)
        )
    return torch.cat(batches).cpu().double()
