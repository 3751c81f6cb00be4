"""A model on all p² pairs, and how any set of logits on those pairs is scored."""

from collections.abc import Callable, Iterator
from functools import cached_property
from operator import attrgetter

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from ..modular.task import all_pairs, answers, cross_entropy, margins
from ..modular.transformer import Swaps, Trace, Transformer
from .results import Score

BATCH = 1024  # pairs whose activations stay in cache

Logits = Float[Tensor, "pair p"]


class Grid:
    def __init__(self, model: Transformer, is_training: Bool[Tensor, " pair"] | None) -> None:
        self.model, self.p, self.is_training = model, model.modulus, is_training
        self.tokens = all_pairs(self.p)
        self.labels = answers(self.tokens)

    def batches(self) -> Iterator[slice]:
        return (slice(start, start + BATCH) for start in range(0, self.p**2, BATCH))

    @torch.no_grad()
    def gather(self, compute: Callable[[slice], Tensor]) -> Tensor:
        """Join `compute(rows)` over all batches, without ever holding the result twice."""
        result = None
        for rows in self.batches():
            part = compute(rows)
            result = part.new_empty(self.p**2, *part.shape[1:]) if result is None else result
            result[rows] = part
        assert result is not None
        return result

    def read(self, activation: Callable[[Trace], Tensor], swaps: Swaps | None = None) -> Tensor:
        return self.gather(lambda rows: activation(Trace(self.model, self.tokens[rows], swaps)))

    def run(self, swaps: Swaps | None = None) -> Logits:
        return self.read(attrgetter("logits"), swaps)

    @cached_property
    def logits(self) -> Logits:
        return self.run()

    def score(self, logits: Logits) -> Score:
        losses = self.gather(lambda rows: cross_entropy(logits[rows].double(), self.labels[rows]))
        return self.summarize(losses, self.gather(lambda rows: margins(logits[rows], self.labels[rows])))

    def score_by_sum(self, logits: Float[Tensor, "sum p"]) -> Score:
        """Score logits that depend on a + b alone."""
        sums = torch.arange(self.p)
        return self.summarize(cross_entropy(logits, sums)[self.labels], margins(logits, sums)[self.labels])

    def summarize(self, losses: Float[Tensor, " pair"], leads: Float[Tensor, " pair"]) -> Score:
        def on_side(values: Tensor, training: bool) -> float | None:
            return None if self.is_training is None else values[self.is_training == training].mean().item()

        right = (leads > 0).double()
        return Score(
            loss=losses.mean().item(),
            accuracy=right.mean().item(),
            smallest_margin=leads.min().item(),
            train_loss=on_side(losses, True),
            test_loss=on_side(losses, False),
            train_accuracy=on_side(right, True),
            test_accuracy=on_side(right, False),
        )

    def energy(self, logits: Callable[[slice], Logits]) -> float:
        """The summed squares, once each pair's mean logit is removed: the softmax does not see that mean."""
        return self.gather(lambda rows: _centred(logits(rows)).square().sum(1).double()).sum().item()

    def variance_explained(self, logits: Callable[[slice], Logits]) -> float:
        """The share of the model's own logit variance that `logits` accounts for."""
        missed = self.energy(lambda rows: self.logits[rows] - logits(rows))
        return 1 - missed / self.energy(lambda rows: self.logits[rows])


def _centred(logits: Logits) -> Logits:
    return logits - logits.mean(1, keepdim=True)
