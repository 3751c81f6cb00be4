"""AdamW, and the published ways to grok sooner that change the gradient before it, or replace it."""

from collections.abc import Mapping
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim import AdamW, Optimizer

from .settings import Training

GROKFAST_MEMORY, GROKFAST_GAIN = 0.98, 2
MUON_MOMENTUM, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = 0.95, (3.4445, -4.7750, 2.0315), 5


class WeightByWeight(Optimizer):
    """Its `update` sees one weight, that weight's gradient, and its group's settings."""

    def update(self, weight: Tensor, gradient: Tensor, **settings: Any) -> None:
        raise NotImplementedError

    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                self.update(weight, weight.grad, **group)

    def running_mean(self, weight: Tensor, gradient: Tensor, memory: float) -> Tensor:
        if not self.state[weight]:
            self.state[weight]["mean"] = torch.zeros_like(weight)
        return self.state[weight]["mean"].lerp_(gradient, 1 - memory)


class Grokfast(WeightByWeight):
    """Amplifies the slow part of the gradient."""

    def update(self, weight: Tensor, gradient: Tensor, **_: Any) -> None:
        gradient.add_(self.running_mean(weight, gradient, GROKFAST_MEMORY), alpha=GROKFAST_GAIN)


class Perpendicular(WeightByWeight):
    """Removes the part of the gradient that would only scale the weights, and restores its length."""

    def update(self, weight: Tensor, gradient: Tensor, **_: Any) -> None:
        w, g = weight.double(), gradient.double()  # the squares of a tiny loss's gradient underflow float32
        across = g - ((w * g).sum() / w.square().sum()).nan_to_num() * w
        gradient.copy_(across * (g.norm() / across.norm()).nan_to_num(0, 0))


class Muon(WeightByWeight):
    """Orthogonalized Nesterov momentum, scaled to AdamW's size of step so that one rate serves both.

    `torch.optim.Muon` takes no stack of heads, and its bfloat16 is some 25 times slower on many processors.
    """

    def update(self, weight: Tensor, gradient: Tensor, **settings: Any) -> None:
        momentum = gradient.lerp(self.running_mean(weight, gradient, MUON_MOMENTUM), MUON_MOMENTUM)
        matrix, rate = momentum.movedim(settings["axis"], 0).flatten(1), settings["lr"]
        turned = weight.mul_(1 - rate * settings["decay"]).movedim(settings["axis"], 0)
        turned.sub_(orthogonalized(matrix).reshape(turned.shape), alpha=rate * 0.2 * max(matrix.shape) ** 0.5)


def orthogonalized(matrix: Float[Tensor, "m n"]) -> Float[Tensor, "m n"]:
    """With its singular values brought near one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    (a, b, c), x = NEWTON_SCHULZ, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def optimizers_for(
    weights: Mapping[str, Tensor], hidden: Mapping[str, int], training: Training
) -> list[Optimizer]:
    """To be stepped in turn. `hidden` is as from `PairModel.hidden_matrices`."""
    first: list[Optimizer] = []
    rest = list(weights.values())
    match training.optimizer:
        case "grokfast":
            first = [Grokfast(rest, {})]
        case "perpendicular":
            first = [Perpendicular(rest, {})]
        case "muon":
            groups = [{"params": [weights[name]], "axis": axis} for name, axis in hidden.items()]
            first = [Muon(groups, {"decay": training.weight_decay})]
            rest = [x for name, x in weights.items() if name not in hidden]
    return [
        *first,
        AdamW(rest, training.learning_rate, training.betas, weight_decay=training.weight_decay, fused=True),
    ]
