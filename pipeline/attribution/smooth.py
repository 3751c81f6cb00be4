"""Exact values for one hidden layer of smooth units.

Over the inputs that coalitions can reach, the activation equals a short Fourier series to within rounding.
Each term exp(i k Σ steps) is a product over the players, whose Shapley values are integrals of
polynomials, which Gauss-Legendre quadrature gives exactly: so the cost grows only as the players squared.
With few players and many rows it is cheaper to visit each coalition, where one mean term serves every row.
"""

from collections.abc import Iterator
from functools import cache
from math import ceil, floor, log, log2, pi, sqrt

import numpy as np
import torch
from torch import Tensor, nn

from .plans import Plan, chunks
from .units import HiddenLayer, pooled_plan, unit_plan

SMOOTH = (nn.Tanh, nn.Sigmoid, nn.GELU, nn.SiLU, nn.LogSigmoid)
# Terms weaker than this are left out: it is about the rounding of the model's own arithmetic.
NEGLIGIBLE = {torch.float32: 1e-8, torch.float64: 1e-14}
BLUR = 0.6  # the width of the Gaussian step that joins the series' two ends
SAMPLES_PER_UNIT_LENGTH = 16
MOST_TERMS = 10_000
NODE_WORK = 24  # the cost of one term, player and quadrature node
ANGLE_WORK, TURN_WORK = 500, 15  # of a cosine and a sine, and of going from one term to the next


def smooth_plans(units: HiddenLayer, *, interactions: bool) -> Iterator[Plan]:
    """Nothing if the units are of another kind, or their inputs vary too widely."""
    if not isinstance(units.activation, SMOOTH):
        return
    players, negligible = units.problem.players, NEGLIGIBLE[units.problem.rows.dtype]
    nodes = ceil(players / 4)

    def solve_games(starts: Tensor, steps: Tensor) -> Tensor:
        from .smooth_kernels import solve_series

        middles, reaches = starts + steps.sum(dim=1) / 2, steps.abs().sum(dim=1) / 2
        low, high = float((middles - reaches).min()), float((middles + reaches).max())
        frequency, amplitudes = fourier_series(units.activation, low, high, negligible)
        angles = torch.cat([steps / 2, (middles - low)[:, None]], dim=1).mul_(frequency)
        values = torch.empty_like(steps)
        solve_series(
            angles.cos().numpy(), angles.sin().numpy(), amplitudes, _quadrature(nodes), values.numpy()
        )
        return values

    @cache
    def series(low: int, high: int) -> tuple[float, np.ndarray]:
        return fourier_series(units.activation, low, high, negligible)

    def fill_means(from_rows: Tensor, from_background: Tensor, bias: float, means: Tensor) -> None:
        from .smooth_kernels import mean_series

        low = floor(bias + float((from_rows.amin(dim=1) + from_background.amin(dim=1)).min()))
        high = ceil(bias + float((from_rows.amax(dim=1) + from_background.amax(dim=1)).max()))
        frequency, amplitudes = series(low, high)
        angles = from_rows.add_(bias - low).mul_(frequency), from_background.mul_(frequency)
        mean_series(
            *(term(x).numpy() for x in angles for term in (torch.cos, torch.sin)), amplitudes, means.numpy()
        )

    # Tanh has the slowest spectrum of these activations: it falls as exp(-frequency * pi / 2).
    terms = -log(negligible) / pi**2 * (_input_ranges(units) + _gap(negligible))
    if terms.max() <= MOST_TERMS:
        work = NODE_WORK * float(terms.mean()) * players * (nodes + 1)
        how = "from each unit's Fourier series"
        yield unit_plan(units, solve_games, how=how, game_work=work, interactions=interactions)
        work = ANGLE_WORK + TURN_WORK * float(terms.mean())
        how = "by pooling the background's Fourier terms in each unit, for every coalition"
        yield pooled_plan(
            units, fill_means, how=how, row_work=work, background_work=work, interactions=interactions
        )


def fourier_series(
    activation: nn.Module, low: float, high: float, negligible: float
) -> tuple[float, np.ndarray]:
    """On [low, high], activation(z) = Re(sum over k of amplitudes[k] exp(i k frequency (z - low)))."""
    gap = _gap(negligible)
    period = high - low + gap
    count = 2 ** ceil(log2(SAMPLES_PER_UNIT_LENGTH * period))
    inputs = low + torch.arange(count, dtype=torch.float64) * (period / count)
    # Across the gap, fade into what precedes `low`, so that the function repeats without a kink.
    fade = torch.special.ndtr((inputs - high - gap / 2) / BLUR)
    samples = torch.lerp(
        activation.forward(inputs.clone()), activation.forward(inputs - period), fade
    ).numpy()
    amplitudes = np.fft.rfft(samples) * (2 / count)
    amplitudes[0] /= 2
    kept = np.flatnonzero(np.abs(amplitudes) > negligible * np.abs(samples).max())
    return 2 * pi / period, amplitudes[: kept.max(initial=0) + 1]


@cache
def _quadrature(nodes: int) -> np.ndarray:
    """(nodes, 2): Gauss-Legendre nodes and weights. The integrand is even, so the positive half is enough."""
    return np.column_stack(np.polynomial.legendre.leggauss(2 * nodes))[nodes:]


def _gap(negligible: float) -> float:
    """The length over which the Gaussian step rises from negligible to complete."""
    return 2 * BLUR * sqrt(-2 * log(negligible))


def _input_ranges(units: HiddenLayer) -> Tensor:
    """About how far each unit's input varies, over all coalitions."""
    problem, first = units.problem, units.first.to(units.problem.rows)
    centre = problem.terms(first, problem.background.mean(dim=0, keepdim=True))

    def farthest(table: Tensor) -> Tensor:
        parts = chunks(len(table), 8 * problem.batch / problem.players)
        distances = ((problem.terms(first, table[part]) - centre).abs_().sum(dim=1) for part in parts)
        return torch.stack([each.amax(dim=0) for each in distances]).amax(dim=0)

    return farthest(problem.rows) + farthest(problem.background)
