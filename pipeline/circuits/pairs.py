"""A model on every valid pair, and how any set of logits on those pairs is scored."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ..modular.architectures import build
from ..modular.checkpoints import Checkpoint
from ..modular.folding import quickest_form
from ..modular.loss import losses_and_margins
from ..modular.pair_model import PairModel
from .results import SAMPLE, Score
from .structure import Structure, find_structure, plain_numbers

BATCH = 1024  # pairs whose activations stay in cache

Rows = slice | Int[Tensor, " row"]
Logits = Callable[[Rows], Float[Tensor, "row p"]]


def batches(count: int) -> Iterator[slice]:
    return (slice(start, start + BATCH) for start in range(0, count, BATCH))


@torch.no_grad()
def gather(count: int, compute: Callable[[slice], Tensor]) -> Tensor:
    """Join `compute(rows)` over all batches, without ever holding the result twice."""
    result = None
    for rows in batches(count):
        part = compute(rows)
        result = part.new_empty(count, *part.shape[1:]) if result is None else result
        result[rows] = part
    assert result is not None
    return result


@dataclass(frozen=True)
class Own:
    """Of a model's own logits."""

    score: Score
    energy: float
    totals: Float[Tensor, "answer p"]  # over the pairs that share an answer


@dataclass(frozen=True)
class Pairs:
    model: PairModel
    tokens: Int[Tensor, "pair 3"]
    labels: Int[Tensor, " pair"]
    is_training: Bool[Tensor, " pair"] | None
    structure: Structure
    has_group: bool  # if not, `structure` is that of plain numbers

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        operation = checkpoint.operation
        tokens, labels = checkpoint.tokens, checkpoint.labels
        found = find_structure(operation.answers)
        structure = found or plain_numbers(operation.order)
        return cls(checkpoint.model, tokens, labels, checkpoint.is_training, structure, found is not None)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def p(self) -> int:
        return self.model.modulus

    @cached_property
    def sample(self) -> Self:
        return self if len(self) <= SAMPLE else self.drawn(SAMPLE, seed=0)

    def drawn(self, most: int, seed: int) -> Self:
        """In a random order."""
        return self.only(torch.randperm(len(self), generator=torch.Generator().manual_seed(seed))[:most])

    def only(self, rows: Rows) -> Self:
        is_training = None if self.is_training is None else self.is_training[rows]
        return replace(self, tokens=self.tokens[rows], labels=self.labels[rows], is_training=is_training)

    def gather(self, compute: Callable[[slice], Tensor]) -> Tensor:
        return gather(len(self), compute)

    def read(self, name: str, tokens: Int[Tensor, "pair 3"]) -> Tensor:
        unneeded = {self.model.places.logits: lambda cache: cache[self.model.places.readout]}
        return gather(
            len(tokens), lambda rows: self.model.run_with_cache(tokens[rows], replace=unneeded)[1][name]
        )

    def logits_given(self, rows: Rows, activations: Mapping[str, Tensor]) -> Float[Tensor, "row p"]:
        known = {name: lambda _, value=value: value for name, value in activations.items()}
        return self.model.run_with_cache(self.tokens[rows], replace=known)[0]

    def untrained(self, seed: int) -> Self:
        """With a new model of the same shape, as a control."""
        return replace(self, model=build(self.p, self.model.shape).initialize(seed).requires_grad_(False))

    @cached_property
    def grid(self) -> Int[Tensor, "pair 3"]:
        """The tokens of every pair of the group's elements, in its order."""
        a, b, _ = map(torch.from_numpy, self.structure.tokens.values())
        return torch.cartesian_prod(a, b, torch.tensor([self.p]))

    def under(self, function: Callable[[Tensor], Tensor]) -> Logits:
        """The logits that a function of the tokens gives."""

        def compute(rows: Rows) -> Tensor:
            return function(self.tokens[rows])

        return self.gather(compute).__getitem__ if len(self) <= SAMPLE else compute

    @cached_property
    @torch.no_grad()
    def logits(self) -> Logits:
        return self.under(quickest_form(self.model))

    def score(self, logits: Logits) -> Score:
        return self._summarize(self.gather(lambda rows: losses_and_margins(logits(rows), self.labels[rows])))

    def score_by_answer(self, logits: Float[Tensor, "answer p"]) -> Score:
        """Score logits that depend on the right answer alone."""
        return self._summarize(losses_and_margins(logits, torch.arange(self.p))[self.labels])

    def _summarize(self, measured: Float[Tensor, "pair 2"]) -> Score:
        def on_side(values: Tensor, training: bool) -> float | None:
            return None if self.is_training is None else values[self.is_training == training].mean().item()

        losses, margins = measured.T
        right = (margins > 0).double()
        return Score(
            loss=losses.mean().item(),
            accuracy=right.mean().item(),
            smallest_margin=margins.min().item(),
            train_loss=on_side(losses, True),
            test_loss=on_side(losses, False),
            train_accuracy=on_side(right, True),
            test_accuracy=on_side(right, False),
        )

    def energy(self, logits: Logits) -> float:
        """The summed squares, once each pair's mean logit is removed: the softmax does not see that mean."""
        return self.gather(lambda rows: _energies(logits(rows))).sum().item()

    @cached_property
    def own(self) -> Own:
        """In one pass, as a large model's logits are computed again for each."""
        totals = torch.zeros(self.p, self.p, dtype=torch.float64)

        def measure(rows: slice) -> Tensor:
            logits, labels = self.logits(rows), self.labels[rows]
            totals.index_add_(0, labels, logits.double())
            return torch.column_stack([losses_and_margins(logits, labels), _energies(logits)])

        measured = self.gather(measure)
        return Own(self._summarize(measured[:, :2]), measured[:, 2].sum().item(), totals)

    def variance_explained(self, logits: Logits) -> float:
        """The share of the model's own logit variance that `logits` accounts for."""
        return 1 - self.energy(lambda rows: self.logits(rows) - logits(rows)) / self.own.energy


def _energies(logits: Tensor) -> Tensor:
    return (logits - logits.mean(1, keepdim=True)).square_().sum(1).double()
