"""Recognize a plain MLP, and read it as matrices and activations."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module

from .plans import PASS_WORK

# Activations that treat each number alone, and the passes that each costs.
ELEMENTWISE: dict[type[nn.Module], int] = {
    nn.ReLU: 1,
    nn.LeakyReLU: 1,
    nn.ReLU6: 1,
    nn.Hardtanh: 1,
    nn.Sigmoid: 4,
    nn.SiLU: 4,
    nn.Tanh: 4,
    nn.GELU: 4,
    nn.ELU: 12,
    nn.SELU: 12,
    nn.Softplus: 12,
    nn.LogSigmoid: 12,
    nn.Mish: 16,
}
ACROSS_UNITS: dict[type[nn.Module], int] = {nn.Softmax: 16, nn.LogSoftmax: 16}
IDLE_IN_EVALUATION = (nn.Identity, nn.Dropout, nn.AlphaDropout)


@dataclass(frozen=True)
class Linear:
    """A linear layer that acts on columns, so that narrow layers still give long runs of memory."""

    weight: Tensor  # (outputs, inputs)
    bias: Tensor  # (outputs, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.weight @ inputs).add_(self.bias)

    def then(self, later: "Linear") -> "Linear":
        return Linear(later.weight @ self.weight, later.forward(self.bias))

    def to(self, like: Tensor) -> "Linear":
        return Linear(self.weight.to(like), self.bias.to(like))


@dataclass(frozen=True)
class PlainMlp:
    """A linear first layer and whatever follows it. Adjacent linear steps are folded into one."""

    first: Linear
    rest: tuple[Linear | nn.Module, ...]

    def finish(self, inputs: Tensor) -> Tensor:
        """(outputs, cases) from the first layer's results (units, cases), which it may overwrite."""
        for step in self.rest:
            if isinstance(step, nn.Tanh) and inputs.is_cpu:
                np.tanh(
                    inputs.numpy(), out=inputs.numpy()
                )  # on some processors, ten times as fast as torch's
            else:
                inputs = step.forward(inputs)
        return inputs

    def to(self, like: Tensor) -> "PlainMlp":
        """The same network on the device and in the precision of `like`."""
        rest = tuple(step.to(like) if isinstance(step, Linear) else step for step in self.rest)
        return PlainMlp(self.first.to(like), rest)

    @property
    def width(self) -> int:
        return max(len(step.weight) for step in (self.first, *self.rest) if isinstance(step, Linear))

    @property
    def work(self) -> int:
        """The cost of forming the first layer's results for one coalition, and of finishing them."""
        units = len(self.first.weight)
        work = units * PASS_WORK
        for step in self.rest:
            if isinstance(step, Linear):
                units = len(step.weight)
                work += step.weight.numel() + units * PASS_WORK
            else:
                work += units * PASS_WORK * (ELEMENTWISE | ACROSS_UNITS)[type(step)]
        return work


def read_mlp(model: nn.Module) -> PlainMlp | None:
    """The model's evaluation mode in float64 on the CPU, or None unless it is provably a plain MLP."""
    if torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks:
        return None
    steps: list[Linear | nn.Module] = []
    for layer in _layers(model):
        step = _read_layer(layer)
        if step is None:
            return None
        if steps and isinstance(step, Linear) and isinstance(steps[-1], Linear):
            steps[-1] = steps[-1].then(step)
        else:
            steps.append(step)
    return PlainMlp(steps[0], tuple(steps[1:])) if steps and isinstance(steps[0], Linear) else None


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    if type(module) is nn.Sequential and _is_unaltered(module):
        for child in module:
            yield from _layers(child)
    elif not (type(module) in IDLE_IN_EVALUATION and _is_unaltered(module)):
        yield module


def _is_unaltered(module: nn.Module) -> bool:
    """No hooks, no `forward` of its own and no tensor subclasses. A parametrization changes the type."""
    plain_tensors = all(type(tensor) is nn.Parameter for tensor in module.parameters(recurse=False))
    hooked = module._forward_hooks or module._forward_pre_hooks
    return plain_tensors and not hooked and "forward" not in vars(module)


def _read_layer(layer: nn.Module) -> Linear | nn.Module | None:
    if not _is_unaltered(layer):
        return None
    if type(layer) is nn.Linear:
        return Linear(_read(layer.weight), _column(layer.bias, layer.out_features, absent=0.0))
    if type(layer) is nn.BatchNorm1d and layer.running_var is not None:
        units = layer.num_features
        scale = (
            _column(layer.weight, units, absent=1.0) / (_read(layer.running_var)[:, None] + layer.eps).sqrt()
        )
        shift = _column(layer.bias, units, absent=0.0) - scale * _column(
            layer.running_mean, units, absent=0.0
        )
        return Linear(scale[:, 0].diag(), shift)
    if type(layer) in ACROSS_UNITS and layer.dim in (1, -1, None):
        return type(layer)(dim=0)
    if type(layer) in ELEMENTWISE:
        activation = copy.copy(layer)
        vars(activation)["inplace"] = True  # heeded by those that can, which keeps a block in the cache
        return activation
    return None


def _read(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().double()


def _column(vector: Tensor | None, units: int, *, absent: float) -> Tensor:
    return torch.full((units, 1), absent, dtype=torch.float64) if vector is None else _read(vector)[:, None]
