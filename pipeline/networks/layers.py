"""Layers that run many networks at once, on values [start, unit, row]: rows last, so few units vectorize.

Each layer has its own backward pass. Autograd would cost more than the arithmetic of networks this small,
and would ask the system for fresh memory at every step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from .settings import Activation

aten = torch.ops.aten

# torch.nn's defaults
LEAK = 0.01
NORM_EPSILON = 1e-5
NORM_MOMENTUM = 0.1


@dataclass(frozen=True)
class Parameter:
    value: Tensor
    gradient: Tensor


class StackedLayer(Protocol):
    def forward(self, values: Tensor, training: bool) -> Tensor: ...

    def backward(self, gradient: Tensor) -> Tensor:
        """Turn the gradient of the last outputs into that of their inputs. `gradient` may be overwritten."""


class Affine:
    def __init__(self, weight: Parameter, bias: Parameter):
        self.weight, self.bias = weight, bias  # [start, output, input] and [start, output, 1]
        self.output_buffer = cache(weight.value.new_empty)
        self.gradient_buffer = cache(weight.value.new_empty_strided)

    def forward(self, values: Tensor, training: bool) -> Tensor:
        self.inputs = values
        outputs = self.output_buffer((*self.bias.value.shape[:2], values.shape[2]))
        return torch.baddbmm(self.bias.value, self.weight.value, values, out=outputs)

    def learn(self, gradient: Tensor) -> None:
        self.weight.gradient.copy_(torch.bmm(gradient, self.inputs.mT))
        torch.sum(gradient, dim=2, keepdim=True, out=self.bias.gradient)

    def backward(self, gradient: Tensor) -> Tensor:
        self.learn(gradient)
        buffer = self.gradient_buffer(self.inputs.shape, self.inputs.stride())
        return torch.bmm(self.weight.value.mT, gradient, out=buffer)


class Activate:
    def __init__(self, activation: Activation):
        self.activation = activation

    def forward(self, values: Tensor, training: bool) -> Tensor:
        # All but GELU can be differentiated from their outputs, and so overwrite their inputs.
        self.kept = values
        match self.activation:
            case "relu":
                return values.relu_()
            case "leaky_relu":
                return torch.nn.functional.leaky_relu_(values, LEAK)
            case "tanh":
                return values.tanh_()
            case "sigmoid":
                return values.sigmoid_()
            case "gelu":
                return torch.nn.functional.gelu(values)

    def backward(self, gradient: Tensor) -> Tensor:
        return ACTIVATION_BACKWARD[self.activation](gradient, self.kept, grad_input=gradient)


ACTIVATION_BACKWARD: dict[Activation, Callable[..., Tensor]] = {
    "relu": partial(aten.threshold_backward.grad_input, threshold=0),
    "leaky_relu": partial(aten.leaky_relu_backward.grad_input, negative_slope=LEAK, self_is_result=True),
    "tanh": aten.tanh_backward.grad_input,
    "sigmoid": aten.sigmoid_backward.grad_input,
    "gelu": aten.gelu_backward.grad_input,
}


class Normalize:
    """Batch normalization, as in `nn.BatchNorm1d`."""

    def __init__(self, gain: Parameter, shift: Parameter):
        self.gain, self.shift = gain, shift  # [start, unit, 1]
        gain.value.fill_(1)
        self.mean, self.variance = torch.zeros_like(gain.value), torch.ones_like(gain.value)

    def forward(self, values: Tensor, training: bool) -> Tensor:
        variance, mean = self.variance, self.mean
        if training:
            rows = values.shape[2]
            variance, mean = torch.var_mean(values, dim=2, correction=0, keepdim=True)
            self.mean.lerp_(mean, NORM_MOMENTUM)
            self.variance.lerp_(variance * rows / (rows - 1), NORM_MOMENTUM)
        self.spread = (variance + NORM_EPSILON).sqrt()
        self.standard = values.sub_(mean).div_(self.spread)
        return torch.addcmul(self.shift.value, self.standard, self.gain.value)

    def backward(self, gradient: Tensor) -> Tensor:
        self.shift.gradient.copy_(gradient.sum(dim=2, keepdim=True))
        self.gain.gradient.copy_((gradient * self.standard).sum(dim=2, keepdim=True))
        through_statistics = (self.shift.gradient + self.standard * self.gain.gradient) / gradient.shape[2]
        return gradient.sub_(through_statistics).mul_(self.gain.value / self.spread)

    def as_affine(self) -> tuple[Tensor, Tensor]:
        """The factor and offset that this layer applies outside training."""
        factor = self.gain.value / (self.variance + NORM_EPSILON).sqrt()
        return factor, self.shift.value - factor * self.mean


class Dropout:
    """Inverted dropout: kept units are scaled up in training, so that predictions need no correction."""

    def __init__(self, chance: float, generators: Sequence[np.random.Generator]):
        self.chance, self.generators = chance, generators

    def forward(self, values: Tensor, training: bool) -> Tensor:
        if not training:
            return values
        draws = np.stack([each.random(values.shape[1:], dtype=np.float32) for each in self.generators])
        self.mask = (torch.from_numpy(draws).to(values.device) >= self.chance) / (1 - self.chance)
        return values * self.mask

    def backward(self, gradient: Tensor) -> Tensor:
        return gradient.mul_(self.mask)
