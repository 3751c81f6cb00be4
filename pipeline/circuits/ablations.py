"""Keep or remove frequencies in the logits, and see what becomes of the loss."""

from collections.abc import Sequence
from dataclasses import astuple
from statistics import fmean

import torch
from jaxtyping import Float
from torch import Tensor

from ..modular.loss import right_and_wrong
from .pairs import Logits, Pairs, batches
from .results import Ablations, Score

ByAnswer = Float[Tensor, "answer p"]


def mean_by_answer(pairs: Pairs, logits: Logits) -> ByAnswer:
    """The logits averaged over the pairs that share an answer: for addition, their components in a + b."""
    totals = torch.zeros(pairs.p, pairs.p, dtype=torch.float64)
    for rows in batches(len(pairs)):
        totals.index_add_(0, pairs.labels[rows], logits[rows].double())
    return totals / pairs.labels.bincount(minlength=pairs.p).clamp(min=1)[:, None]


def restricted_score(pairs: Pairs, by_answer: ByAnswer, frequencies: Sequence[int]) -> Score:
    """Keep each output's mean, and its components along the answer's waves at these frequencies."""
    return pairs.score_by_answer(pairs.fourier.keep(by_answer, [0, *frequencies]))


def excluded_logits(pairs: Pairs, logits: Logits, by_answer: ByAnswer, frequencies: Sequence[int]) -> Logits:
    removed = pairs.fourier.keep(by_answer, frequencies).float()
    return pairs.gather(lambda rows: logits[rows] - removed[pairs.labels[rows]])


def key_products(pairs: Pairs, frequencies: Sequence[int]) -> Logits:
    """Of the logits' 2-D transform, keep the constant and the products of each frequency's waves."""
    fourier, (a, b, _) = pairs.fourier, pairs.tokens.T
    kept = (fourier.frequency_of_rows[:, None] == fourier.frequency_of_rows) & fourier.rows_at(
        [0, *frequencies]
    )
    in_a, in_b = (fourier.rows[index].float() for index in kept.nonzero().T)
    terms = in_a[:, a] * in_b[:, b]  # (term, pair): orthonormal, unless some pairs are not valid
    return terms.T @ (torch.linalg.pinv(terms @ terms.T, hermitian=True) @ (terms @ pairs.logits))


def loss_without_each(pairs: Pairs, by_answer: ByAnswer) -> Float[Tensor, " frequency"]:
    """The loss over all pairs, with one frequency at a time removed."""
    fourier, coefficients = pairs.fourier, pairs.fourier.transform(by_answer)
    total = torch.zeros(len(fourier.frequencies), dtype=torch.float64)
    for answer, own in enumerate(pairs.labels.argsort(stable=True).split(pairs.labels.bincount().tolist())):
        right, wrong = right_and_wrong(pairs.logits[own].double(), pairs.labels[own])
        shifts = -fourier.sum_by_frequency(fourier.rows[:, answer, None] * coefficients)  # (frequency, p)
        # exp(logit + shift) factors, so one matrix product sums the wrong answers for every frequency.
        top, top_shift = wrong.amax(1, keepdim=True), shifts.amax(1, keepdim=True)
        log_wrong = ((wrong - top).exp() @ (shifts - top_shift).exp().T).log() + top + top_shift.T
        total += torch.nn.functional.softplus(log_wrong - right[:, None] - shifts[:, answer]).sum(0)
    return total / len(pairs)


def random_control(
    pairs: Pairs, by_answer: ByAnswer, key: Sequence[int], draws: int, generator: torch.Generator
) -> Score:
    """The restricted score with as many frequencies drawn from the others, averaged over the draws."""
    others = torch.tensor([k for k in pairs.fourier.frequencies if k not in key])
    drawn = (others[torch.randperm(len(others), generator=generator)[: len(key)]] for _ in range(draws))
    scores = [astuple(restricted_score(pairs, by_answer, chosen.tolist())) for chosen in drawn]
    return Score(*(None if None in values else fmean(values) for values in zip(*scores, strict=True)))  # type: ignore[arg-type]


def ablate(
    pairs: Pairs, by_answer: ByAnswer, key: Sequence[int], draws: int, generator: torch.Generator
) -> Ablations:
    return Ablations(
        restricted=restricted_score(pairs, by_answer, key),
        excluded=pairs.score(excluded_logits(pairs, pairs.logits, by_answer, key)),
        random_frequencies=random_control(pairs, by_answer, key, draws, generator),
        key_products=pairs.score(key_products(pairs, key)),
        loss_without=loss_without_each(pairs, by_answer).numpy(),
    )
