"""Recognize a plain MLP, and read it as matrices and activations."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules import module as torch_module
from torch.nn.utils.rnn import pad_sequence

from ..base.ramps import Ramps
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


# (rows, columns, lookups): which of a layer's entries each cell adds, and how much of each.
Lookups = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Linear:
    """A linear layer that acts on columns, so that narrow layers still give long runs of memory."""

    weight: Tensor  # (outputs, inputs)
    bias: Tensor  # (outputs, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.weight @ inputs).add_(self.bias)

    def then(self, later: Linear) -> Linear:
        return Linear(later.weight @ self.weight, later.forward(self.bias))

    def to(self, like: Tensor) -> Linear:
        return Linear(self.weight.to(like), self.bias.to(like))

    @cached_property
    def entries(self) -> Tensor:
        return self.weight.T.contiguous()

    def locate(self, table: Tensor) -> Lookups:
        return torch.arange(table.shape[1], device=table.device).expand_as(table)[..., None], table[..., None]


@dataclass(frozen=True)
class PiecewiseLinear:
    """`Ramps` and the linear layer after them: each column adds the entries at the two knots around it."""

    knots: Tensor  # (columns, most knots), padded with infinity
    entries: Tensor  # (columns × most knots, outputs)
    bias: Tensor  # (outputs, 1)

    @staticmethod
    def of(ramps: Ramps, layer: Linear) -> PiecewiseLinear:
        rises = pad_sequence(layer.entries.split([len(own) - 1 for own in ramps.knots]), batch_first=True)
        entries = nn.functional.pad(rises.cumsum(dim=1), (0, 0, 1, 0)).flatten(0, 1)
        knots = pad_sequence(ramps.knots, batch_first=True, padding_value=torch.inf)
        return PiecewiseLinear(knots.double(), entries, layer.bias)

    def to(self, like: Tensor) -> PiecewiseLinear:
        return PiecewiseLinear(self.knots.to(like), self.entries.to(like), self.bias.to(like))

    def locate(self, table: Tensor) -> Lookups:
        cells, (columns, most) = table.T.contiguous(), self.knots.shape
        below = (torch.searchsorted(self.knots, cells) - 1).clamp_(0, most - 2)
        low, high = self.knots.gather(1, below), self.knots.gather(1, below + 1)
        share = ((cells - low) / (high - low)).clamp_(0, 1).T
        first = below.T + most * torch.arange(columns, device=table.device)
        return torch.stack([first, first + 1], dim=2), torch.stack([1 - share, share], dim=2)


# A first layer's results are its bias plus one term for each column. The algorithms need no more.
FirstLayer = Linear | PiecewiseLinear


@dataclass(frozen=True)
class PlainMlp:
    """A first layer and whatever follows it. Adjacent linear steps are folded into one."""

    first: FirstLayer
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

    def to(self, like: Tensor) -> PlainMlp:
        """The same network on the device and in the precision of `like`."""
        rest = tuple(step.to(like) if isinstance(step, Linear) else step for step in self.rest)
        return PlainMlp(self.first.to(like), rest)

    @property
    def width(self) -> int:
        return max(len(step.bias) for step in (self.first, *self.rest) if isinstance(step, FirstLayer))

    @property
    def work(self) -> int:
        """The cost of forming the first layer's results for one coalition, and of finishing them."""
        units = len(self.first.bias)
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
    layers = list(_layers(model))
    ramps = layers.pop(0) if layers and type(layers[0]) is Ramps and _is_unaltered(layers[0]) else None
    for layer in layers:
        step = _read_layer(layer)
        if step is None:
            return None
        if steps and isinstance(step, Linear) and isinstance(steps[-1], Linear):
            steps[-1] = steps[-1].then(step)
        else:
            steps.append(step)
    if not (steps and isinstance(steps[0], Linear)):
        return None
    return PlainMlp(
        PiecewiseLinear.of(ramps, steps[0]) if isinstance(ramps, Ramps) else steps[0], tuple(steps[1:])
    )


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
