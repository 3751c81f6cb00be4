"""A model on every valid pair, and how any set of logits on those pairs is scored."""

from collections.abc import Callable, Iterator
from functools import cached_property

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ..modular.checkpoints import Checkpoint
from ..modular.loss import cross_entropy, margins
from .fourier import Fourier
from .results import Score

BATCH = 1024  # pairs whose activations stay in cache
# The activations that the analysis reads and replaces.
SCORES, PATTERN, HEADS = (f"blocks.0.attn.hook_{name}" for name in ("attn_scores", "pattern", "z"))
ATTENTION_OUT, BEFORE_MLP = "blocks.0.hook_attn_out", "blocks.0.hook_resid_mid"
NEURONS, MLP_OUT = "blocks.0.mlp.hook_post", "blocks.0.hook_mlp_out"

Logits = Float[Tensor, "pair p"]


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


class Pairs:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.p, self.is_training = (
            checkpoint.model,
            checkpoint.model.modulus,
            checkpoint.is_training,
        )
        self.tokens, self.labels = map(torch.from_numpy, (checkpoint.table.tokens, checkpoint.table.labels))
        self.fourier = Fourier(checkpoint.table.basis)

    def __len__(self) -> int:
        return len(self.labels)

    def gather(self, compute: Callable[[slice], Tensor]) -> Tensor:
        return gather(len(self), compute)

    def read(self, name: str, tokens: Int[Tensor, "pair 3"]) -> Tensor:
        return gather(len(tokens), lambda rows: self.model.run_with_cache(tokens[rows])[1][name])

    @cached_property
    def logits(self) -> Logits:
        return self.gather(lambda rows: self.model(self.tokens[rows]))

    def score(self, logits: Logits) -> Score:
        losses = self.gather(lambda rows: cross_entropy(logits[rows].double(), self.labels[rows]))
        return self.summarize(losses, self.gather(lambda rows: margins(logits[rows], self.labels[rows])))

    def score_by_answer(self, logits: Float[Tensor, "answer p"]) -> Score:
        """Score logits that depend on the right answer alone."""
        answers = torch.arange(self.p)
        return self.summarize(
            cross_entropy(logits, answers)[self.labels], margins(logits, answers)[self.labels]
        )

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
