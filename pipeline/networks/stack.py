"""Many networks of one shape, run as one: every tensor has a leading `start` axis."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from .stacked_layers import Activate, Affine, Dropout, Normalize, Parameter, StackedLayer
from .starts import Start
from .weights import Layer


class Stack:
    """All parameters lie in one tensor, weights first, so that an optimizer step is one operation.

    A start with fewer columns than the widest gets zero inputs and zero weights there, which stay zero.
    """

    def __init__(self, starts: Sequence[Start], device: torch.device):
        self.starts, self.device = starts, device
        self.network = network = starts[0].network
        self.columns = max(start.columns for start in starts)
        widths = [self.columns, *(len(layer.bias) for layer in starts[0].layers)]
        normalized = network.layers if network.batch_norm else []
        weight_shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
        self.weight_count = sum(outputs * inputs for outputs, inputs in weight_shapes)
        parts = iter(self._allocate(weight_shapes + [(units, 1) for units in widths[1:] + 2 * normalized]))
        self.affines = [Affine(weight, next(parts)) for weight in [next(parts) for _ in weight_shapes]]
        self.norms = [Normalize(gain, next(parts)) for gain in [next(parts) for _ in normalized]]

        self.later_layers: list[StackedLayer] = []  # all that follow the first affine layer
        for depth, affine in enumerate(self.affines[1:]):
            if network.batch_norm:
                self.later_layers.append(self.norms[depth])
            self.later_layers.append(Activate(network.activation))
            if network.dropout:
                self.later_layers.append(Dropout(network.dropout, starts))
            self.later_layers.append(affine)

        for index, start in enumerate(starts):
            for affine, layer in zip(self.affines, start.layers, strict=True):
                affine.weight.value[index, :, : layer.weight.shape[1]] = torch.from_numpy(layer.weight)
                affine.bias.value[index, :, 0] = torch.from_numpy(layer.bias)

    @property
    def state(self) -> list[Float[Tensor, "start _ _"]]:
        """All that the starts have learned."""
        return [self.parameters, *(part for norm in self.norms for part in (norm.mean, norm.variance))]

    def forward(
        self, inputs: Float[Tensor, "start column row"], *, training: bool
    ) -> Float[Tensor, "start output row"]:
        """The outputs, in a buffer that the next call reuses."""
        values = inputs + self._noise(inputs.shape[2]) if training and self.network.noise else inputs
        for layer in (self.affines[0], *self.later_layers):
            values = layer.forward(values, training)
        return values

    def backward(self, gradient: Float[Tensor, "start output row"]) -> None:
        """Fill `self.gradient`, given the gradient of the last outputs."""
        for layer in reversed(self.later_layers):
            gradient = layer.backward(gradient)
        self.affines[0].learn(gradient)

    def weights_of(self, index: int) -> list[Layer]:
        """One start without its padding, and with batch normalization folded into the layer before it."""
        layers = []
        for depth, (affine, first) in enumerate(zip(self.affines, self.starts[index].layers, strict=True)):
            weight, bias = affine.weight.value[index, :, : first.weight.shape[1]], affine.bias.value[index]
            if depth < len(self.norms):
                factor, offset = self.norms[depth].as_affine()
                weight, bias = weight * factor[index], bias * factor[index] + offset[index]
            layers.append(Layer(weight.numpy(force=True), bias[:, 0].numpy(force=True)))
        return layers

    def _allocate(self, shapes: list[tuple[int, int]]) -> list[Parameter]:
        sizes = [height * width for height, width in shapes]
        self.parameters = torch.zeros(
            len(self.starts), 1, sum(sizes), dtype=torch.float32, device=self.device
        )
        self.gradient = torch.zeros_like(self.parameters)
        values, gradients = self.parameters[:, 0].split(sizes, dim=1), self.gradient[:, 0].split(sizes, dim=1)
        return [
            Parameter(value.unflatten(1, shape), gradient.unflatten(1, shape))
            for value, gradient, shape in zip(values, gradients, shapes, strict=True)
        ]

    def _noise(self, rows: int) -> Tensor:
        noise = np.zeros((len(self.starts), self.columns, rows), np.float32)
        for start, own in zip(self.starts, noise, strict=True):
            start.random.standard_normal(dtype=np.float32, out=own[: start.columns])
        return torch.from_numpy(noise).to(self.device) * self.network.noise
