"""The loss and the margin of each pair, precise even when the model is all but certain."""

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import softplus

# Terms below this are lost in a sum that holds e⁰, and their exponentials would be denormal and slow.
LOWEST_EXPONENT = -60


def right_and_wrong(
    logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]
) -> tuple[Float[Tensor, " pair"], Float[Tensor, "pair p"]]:
    """The right answer's logit, and all logits with that one set to −∞."""
    return logits.gather(1, labels[:, None])[:, 0], logits.scatter(1, labels[:, None], -torch.inf)


def cross_entropy(logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]) -> Float[Tensor, " pair"]:
    # The usual log-softmax takes 1 − P(right), which rounds to zero in float32 at the losses reached here.
    # The log-odds of the wrong answers keep full precision, in the loss and in its gradient.
    right, wrong = right_and_wrong(logits, labels)
    return softplus(wrong.logsumexp(1) - right)


def stablemax_cross_entropy(
    logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]
) -> Float[Tensor, " pair"]:
    """With probabilities s / Σs, where s(x) is x + 1 from zero up, and 1 / (1 − x) below."""
    return cross_entropy(logits.relu().log1p() - (logits.relu() - logits).log1p(), labels)


def losses_and_margins(
    logits: Float[Tensor, "pair p"], labels: Int[Tensor, " pair"]
) -> Float[Tensor, "pair 2"]:
    """The same loss, in float64 with no gradient, and the right answer's lead over the best wrong one."""
    right, wrong = right_and_wrong(logits.detach(), labels)
    best = wrong.amax(1)
    others = wrong.sub_(best[:, None]).clamp_(min=LOWEST_EXPONENT).exp_().sum(1).double().log()
    margins = right.double() - best
    return torch.stack([softplus(others - margins), margins], dim=1)
