"""The loss and the margin of each pair, precise even when the model is all but certain."""

import torch
from jaxtyping import Float, Int
from torch import Tensor


def right_and_wrong(
    logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]
) -> tuple[Float[Tensor, " pair"], Float[Tensor, "pair p"]]:
    """The right answer's logit, and all logits with that one set to −∞."""
    is_right = labels[:, None] == torch.arange(logits.shape[1], device=logits.device)
    return (logits * is_right).sum(1), logits.masked_fill(is_right, -torch.inf)


def cross_entropy(logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]) -> Float[Tensor, " pair"]:
    # The usual log-softmax takes 1 − P(right), which rounds to zero in float32 at the losses reached here.
    # The log-odds of the wrong answers keep full precision, in the loss and in its gradient.
    right, wrong = right_and_wrong(logits, labels)
    return torch.nn.functional.softplus(wrong.logsumexp(1) - right)


def margins(logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]) -> Float[Tensor, " pair"]:
    """How far the right answer leads the best wrong one. A pair is right if this is positive."""
    right, wrong = right_and_wrong(logits, labels)
    return right - wrong.amax(1)
