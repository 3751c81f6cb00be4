"""Many networks of one shape, run as one: every tensor has a leading `start` axis."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from .mlp import ACTIVATIONS
from .settings import Network
from .starts import Start
from .weights import Layer

NORM_EPSILON = 1e-5


class Stack:
    """The parameters of each start are one row of `parameters`, so an optimizer step is one operation.

    A start with fewer columns than the widest gets zero inputs and zero weights there, which stay zero.
    """

    def __init__(self, starts: Sequence[Start], network: Network, device: torch.device):
        self.starts, self.network, self.device = starts, network, device
        self.activation = ACTIVATIONS[network.activation]()
        self.columns = max(start.columns for start in starts)
        widths = [self.columns, *(len(layer.bias) for layer in starts[0].layers)]
        normalized = network.layers if network.batch_norm else []
        shapes = {
            "weight": [(outputs, inputs) for inputs, outputs in pairwise(widths)],
            "bias": [(outputs, 1) for outputs in widths[1:]],
            "norm": [(units, 1) for units in normalized] * 2,
        }
        every_shape = [shape for group in shapes.values() for shape in group]
        sizes = [outputs * inputs for outputs, inputs in every_shape]
        self.parameters = torch.zeros(len(starts), sum(sizes), device=device)
        self.views = [
            part.unflatten(1, shape).detach()
            for part, shape in zip(self.parameters.split(sizes, dim=1), every_shape, strict=True)
        ]
        depth = len(widths) - 1
        self.weight_count = sum(sizes[:depth])
        self.weights, self.biases = self.views[:depth], self.views[depth : 2 * depth]
        norms = self.views[2 * depth :]
        self.gains, self.shifts = norms[: len(normalized)], norms[len(normalized) :]
        self.means = [torch.zeros(len(starts), units, device=device) for units in normalized]
        self.variances = [torch.ones(len(starts), units, device=device) for units in normalized]

        for index, start in enumerate(starts):
            for weight, bias, layer in zip(self.weights, self.biases, start.layers, strict=True):
                weight[index, :, : layer.weight.shape[1]] = torch.from_numpy(layer.weight)
                bias[index, :, 0] = torch.from_numpy(layer.bias)
        for gain in self.gains:
            gain.fill_(1)
        for view in self.views:
            view.requires_grad_()

    @property
    def state(self) -> list[Tensor]:
        """All that a start has learned."""
        return [self.parameters, *self.means, *self.variances]

    def __call__(
        self, inputs: Float[Tensor, "start column row"], *, training: bool
    ) -> Float[Tensor, "start output row"]:
        # Rows come last: there are always many of them, so even two-unit layers vectorize.
        values = inputs + self._noise(inputs.shape[2]) if training and self.network.noise else inputs
        for depth in range(len(self.weights) - 1):
            values = torch.baddbmm(self.biases[depth], self.weights[depth], values)
            if self.network.batch_norm:
                values = self._normalize(values, depth, training)
            values = self.activation(values)
            if training and self.network.dropout:
                values = values * self._dropout_mask(values.shape[1:])
        return torch.baddbmm(self.biases[-1], self.weights[-1], values)

    def gradient(self, losses: Float[Tensor, " start"]) -> Float[Tensor, "start parameter"]:
        # No start's loss depends on another's parameters, so the sum's gradient is each one's own.
        return torch.cat([part.flatten(1) for part in torch.autograd.grad(losses.sum(), self.views)], dim=1)

    @torch.no_grad()
    def layers(self, index: int) -> list[Layer]:
        """One start without its padding, and with batch normalization folded into the layer before it."""
        layers = []
        for depth, first in enumerate(self.starts[index].layers):
            weight = self.weights[depth][index, :, : first.weight.shape[1]]
            bias = self.biases[depth][index, :, 0]
            if depth < len(self.gains):
                factor = self.gains[depth][index, :, 0] / (self.variances[depth][index] + NORM_EPSILON).sqrt()
                weight = weight * factor[:, None]
                bias = (bias - self.means[depth][index]) * factor + self.shifts[depth][index, :, 0]
            layers.append(Layer(weight.numpy(force=True), bias.numpy(force=True)))
        return layers

    def _normalize(self, values: Tensor, depth: int, training: bool) -> Tensor:
        # Each unit of each start is one channel.
        return functional.batch_norm(
            values.flatten(0, 1)[None],
            self.means[depth].view(-1),
            self.variances[depth].view(-1),
            self.gains[depth].flatten(),
            self.shifts[depth].flatten(),
            training=training,
            eps=NORM_EPSILON,
        ).view_as(values)

    def _noise(self, rows: int) -> Tensor:
        noise = np.zeros((len(self.starts), self.columns, rows), np.float32)
        for start, own in zip(self.starts, noise, strict=True):
            start.random.standard_normal(dtype=np.float32, out=own[: start.columns])
        return torch.from_numpy(noise).to(self.device) * self.network.noise

    def _dropout_mask(self, shape: torch.Size) -> Tensor:
        """Inverted dropout: kept units are scaled up now, so that predictions need no correction."""
        draws = np.stack([start.random.random(shape, dtype=np.float32) for start in self.starts])
        return (torch.from_numpy(draws).to(self.device) >= self.network.dropout) / (1 - self.network.dropout)
