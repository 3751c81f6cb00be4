"""Keep or remove frequencies in the logits, and see what becomes of the loss."""

from collections.abc import Sequence
from dataclasses import astuple
from statistics import fmean

import torch
from jaxtyping import Float
from torch import Tensor

from ..modular.task import right_and_wrong
from . import fourier
from .grid import Grid, Logits
from .results import Ablations, Score


def mean_by_sum(grid: Grid, logits: Logits) -> Float[Tensor, "sum p"]:
    """The logits averaged over the pairs of each a + b. Their waves are the grid's components in a + b."""
    totals = torch.zeros(grid.p, grid.p, dtype=torch.float64)
    for rows in grid.batches():
        totals.index_add_(0, grid.labels[rows], logits[rows].double())
    return totals / grid.p


def restricted(by_sum: Float[Tensor, "sum p"], frequencies: Sequence[int]) -> Float[Tensor, "sum p"]:
    """Each output's mean, and its components along cos and sin of w_k(a + b)."""
    return fourier.keep(by_sum, [0, *frequencies])


def excluded_logits(
    grid: Grid, logits: Logits, by_sum: Float[Tensor, "sum p"], frequencies: Sequence[int]
) -> Logits:
    removed = fourier.keep(by_sum, frequencies).float()
    return grid.gather(lambda rows: logits[rows] - removed[grid.labels[rows]])


def key_products(grid: Grid, frequencies: Sequence[int]) -> Logits:
    """Of the logits' 2-D transform, keep the constant and the four products of each frequency's waves."""
    p, of_wave = grid.p, fourier.frequency_of_waves(grid.p)
    kept = (of_wave[:, None] == of_wave) & fourier.at_frequencies([0, *frequencies], p)
    in_a, in_b = (fourier.basis(p)[index].float() for index in kept.nonzero().T)
    terms = (in_a[:, :, None] * in_b[:, None, :]).flatten(1)  # (term, pair), orthonormal
    return terms.T @ (terms @ grid.logits)


def loss_without_each(grid: Grid, by_sum: Float[Tensor, "sum p"]) -> Float[Tensor, " frequency"]:
    """The loss over all pairs, with one frequency at a time removed."""
    p, rows = grid.p, fourier.basis(grid.p)
    coefficients = rows @ by_sum
    total = torch.zeros(p // 2, dtype=torch.float64)
    for answer, pairs in enumerate(grid.labels.argsort(stable=True).view(p, p)):
        right, wrong = right_and_wrong(grid.logits[pairs].double(), grid.labels[pairs])
        shifts = -fourier.sum_by_frequency(rows[:, answer, None] * coefficients)  # (frequency, p)
        # exp(logit + shift) factors, so one matrix product sums the wrong answers for every frequency.
        top, top_shift = wrong.amax(1, keepdim=True), shifts.amax(1, keepdim=True)
        log_wrong = ((wrong - top).exp() @ (shifts - top_shift).exp().T).log() + top + top_shift.T
        total += torch.nn.functional.softplus(log_wrong - right[:, None] - shifts[:, answer]).sum(0)
    return total / p**2


def random_control(
    grid: Grid, by_sum: Float[Tensor, "sum p"], key: Sequence[int], draws: int, generator: torch.Generator
) -> Score:
    """The restricted score with as many frequencies drawn from the others, averaged over the draws."""
    others = torch.tensor([k for k in range(1, grid.p // 2 + 1) if k not in key])
    drawn = (others[torch.randperm(len(others), generator=generator)[: len(key)]] for _ in range(draws))
    scores = [astuple(grid.score_by_sum(restricted(by_sum, chosen.tolist()))) for chosen in drawn]
    return Score(*(None if None in values else fmean(values) for values in zip(*scores, strict=True)))  # type: ignore[arg-type]


def ablate(
    grid: Grid, by_sum: Float[Tensor, "sum p"], key: Sequence[int], draws: int, generator: torch.Generator
) -> Ablations:
    return Ablations(
        restricted=grid.score_by_sum(restricted(by_sum, key)),
        excluded=grid.score(excluded_logits(grid, grid.logits, by_sum, key)),
        random_frequencies=random_control(grid, by_sum, key, draws, generator),
        key_products=grid.score(key_products(grid, key)),
        loss_without=loss_without_each(grid, by_sum).numpy(),
    )
