"""Split the logits by representation, keep or remove some, and see what becomes of the loss."""

from collections.abc import Sequence
from dataclasses import astuple
from statistics import fmean

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..modular.loss import right_and_wrong
from .fourier import Fourier
from .pairs import Logits, Pairs, batches
from .results import Ablations, Score

ByAnswer = Float[Tensor, "answer p"]


class Components:
    """The part of the logits that each representation carries. It depends on the right answer alone.

    Of a cyclic group that is, as in the thesis, each logit's waves in a + b. Of any other it is, as in
    Chughtai's paper, the multiple of the character χ(abc⁻¹).
    """

    def __init__(self, pairs: Pairs) -> None:
        self.pairs, (group, answers) = pairs, (pairs.structure.group, pairs.structure.tokens["answer"])
        self.fourier = Fourier(group, pairs.structure.elements("answer"))
        totals = pairs.own.totals
        self.by_answer: ByAnswer = totals / pairs.labels.bincount(minlength=pairs.p).clamp(min=1)[:, None]

        inside, quotients = np.ix_(answers, answers), group.table[:, group.inverses]
        characters = np.stack([x.character for x in group.representations])
        self.overlaps = characters @ np.bincount(quotients.ravel(), totals.numpy()[inside].ravel())
        self.energies = len(group) ** 2 * (characters**2).sum(1)
        if not group.is_cyclic:
            self.by_answer.numpy()[inside] = (self.overlaps / self.energies @ characters)[quotients]

    @property
    def similarities(self) -> Float[np.ndarray, " representation"]:
        """The cosine between the centred logits and each χ(abc⁻¹), over all a, b and c."""
        return (self.overlaps / np.sqrt(self.energies * (self.pairs.own.energy or 1)))[1:]

    def only(self, representations: Sequence[int]) -> ByAnswer:
        return self.fourier.keep(self.by_answer, [0, *representations])

    def restricted(self, representations: Sequence[int]) -> Score:
        return self.pairs.score_by_answer(self.only(representations))

    def excluded(self, representations: Sequence[int]) -> Score:
        pairs, removed = self.pairs, self.fourier.keep(self.by_answer, representations).float()
        return pairs.score(lambda rows: pairs.logits(rows) - removed[pairs.labels[rows]])

    def variance_explained(self, representations: Sequence[int]) -> float:
        """They are a projection of the logits, so their energy is what they explain."""
        energies = self.only(representations).var(1, correction=0) * self.pairs.p
        return energies[self.pairs.labels].sum().item() / (self.pairs.own.energy or 1)

    def loss_without_each(self) -> Float[Tensor, " representation"]:
        """The loss over all pairs, with one representation at a time removed."""
        pairs, fourier, coefficients = self.pairs, self.fourier, self.fourier.transform(self.by_answer)
        total = torch.zeros(len(fourier.representations), dtype=torch.float64)
        for answer, own in enumerate(
            pairs.labels.argsort(stable=True).split(pairs.labels.bincount().tolist())
        ):
            right, wrong = right_and_wrong(pairs.logits(own).double(), pairs.labels[own])
            shifts = -fourier.sum_by_owner(fourier.rows[:, answer, None] * coefficients)
            # exp(logit + shift) factors, so one matrix product sums the wrong answers for them all.
            top, top_shift = wrong.amax(1, keepdim=True), shifts.amax(1, keepdim=True)
            log_wrong = ((wrong - top).exp() @ (shifts - top_shift).exp().T).log() + top + top_shift.T
            total += torch.nn.functional.softplus(log_wrong - right[:, None] - shifts[:, answer]).sum(0)
        return total / len(pairs)


def key_products(pairs: Pairs, frequencies: Sequence[int]) -> Logits:
    """Of the logits' 2-D transform, keep the constant and the products of each frequency's waves."""
    structure, (a, b, _) = pairs.structure, pairs.tokens.T
    left, right = (
        Fourier(structure.group, structure.elements("a")),
        Fourier(structure.group, structure.elements("b")),
    )
    in_a, in_b = ((left.owners[:, None] == right.owners) & left.rows_of([0, *frequencies])).nonzero().T
    waves_a, waves_b = left.rows[in_a].T.float(), right.rows[in_b].T.float()
    gram = overlap = torch.zeros(())
    for rows in batches(len(pairs)):  # the terms are orthonormal, unless some pairs are not valid
        terms = waves_a[a[rows]] * waves_b[b[rows]]
        gram, overlap = gram + (terms.T @ terms).double(), overlap + (terms.T @ pairs.logits(rows)).double()
    coefficients = (torch.linalg.pinv(gram, rtol=1e-6, hermitian=True) @ overlap).float()
    return lambda rows: waves_a[a[rows]] * waves_b[b[rows]] @ coefficients


def random_control(
    components: Components, key: Sequence[int], draws: int, generator: torch.Generator
) -> Score | None:
    """The restricted score with as many representations drawn from the others, averaged over the draws."""
    others = torch.tensor([k for k in components.fourier.representations if k not in key])
    if not len(others):
        return None
    drawn = (others[torch.randperm(len(others), generator=generator)[: len(key)]] for _ in range(draws))
    scores = [astuple(components.restricted(chosen.tolist())) for chosen in drawn]
    return Score(*(None if None in values else fmean(values) for values in zip(*scores, strict=True)))  # type: ignore[arg-type]


def ablate(components: Components, key: Sequence[int], draws: int, generator: torch.Generator) -> Ablations:
    pairs = components.pairs
    return Ablations(
        restricted=components.restricted(key),
        excluded=components.excluded(key),
        others=random_control(components, key, draws, generator),
        key_products=pairs.score(key_products(pairs, key)) if pairs.structure.group.is_cyclic else None,
        loss_without=components.loss_without_each().numpy(),
    )
