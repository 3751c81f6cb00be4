"""A first layer that sees each input as its clipped value, and as ramps between its training quantiles.

The clipped value is itself a sum of the ramps, so the layer is a table of heights at the knots. A row then
costs two lookups for each input, however many ramps there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from .layers import Parameter
from .models import Inputs, Layer

MOST_RAMPS = 2048  # of all inputs together, beyond one for each
ROWS_PER_RAMP = 10
SAMPLED_ROWS = 20_000
REACH = 0.5  # how far a trend goes on beyond the training rows, as a share of their range
HEIGHT, FULL_ROWS = 0.5, 1000  # with fewer rows the ramps are lower, and so bend the network less


@dataclass(frozen=True)
class RampBasis:
    """A unit has one weight for each input's clipped value, and then one for each ramp."""

    knots: list[np.ndarray]
    means: Float[np.ndarray, " ramp"]
    rises: Float[np.ndarray, " ramp"]  # of the clipped, standardized value along each ramp
    height: float  # of a ramp

    @classmethod
    def fit(cls, inputs: Inputs, most: int) -> Self:
        rows, columns = inputs.shape
        count = max(1, min(most, rows // ROWS_PER_RAMP, MOST_RAMPS // columns))
        knots, means, rises = [], [], []
        for column in inputs.T:
            sample = column[:: max(1, rows // SAMPLED_ROWS)]
            knots.append(own := _knots(sample, count, column.min(), column.max()))
            widths = np.diff(own).astype(np.float64)
            means.append(((sample[:, None] - own[:-1]) / widths).clip(0, 1).mean(axis=0))
            # A wild value has squeezed the others together. The input of a rare level is meant to stay small.
            rises.append(widths / ((sample.clip(own[0], own[-1]).std() or 1) if len(own) > 2 else 1))
        return cls(knots, np.concatenate(means), np.concatenate(rises), HEIGHT * min(1, rows / FULL_ROWS))

    @property
    def edges(self) -> np.ndarray:
        """Input i has the ramps from edges[i] up to edges[i + 1]."""
        return np.cumsum([0, *(len(own) - 1 for own in self.knots)])

    def on_plain_ramps(self, layer: Layer) -> Layer:
        """The same function, as weights on ramps from 0 to 1."""
        direct, bends = np.split(layer.weight, [len(self.knots)], axis=1)
        weight = direct.repeat(np.diff(self.edges), axis=1) * self.rises + self.height * bends
        return Layer(weight.astype(np.float32), (layer.bias - weight @ self.means).astype(np.float32))


def _knots(sample: np.ndarray, count: int, lowest: float, highest: float) -> np.ndarray:
    """Quantiles, and a margin at each end. They stop short of values that lie far from all the others."""
    low, high = np.quantile(sample, [0.02, 0.98], method="nearest")
    if high > low:
        lowest, highest = max(lowest, low - 2 * (high - low)), min(highest, high + 2 * (high - low))
    inner = np.quantile(sample, np.arange(1, count) / count, method="nearest")
    knots = np.unique(np.array([lowest, *inner.clip(lowest, highest), highest], np.float32))
    if len(knots) > 2:
        margin = REACH * np.ptp(knots)
        return np.unique(np.array([knots[0] - margin, *knots, knots[-1] + margin], np.float32))
    return knots if len(knots) > 1 else np.append(knots, 2 * abs(knots) + 1)


class RampAffine:
    """Takes the place of a stack's first `Affine`. Its weights lie in memory with the units last."""

    def __init__(self, weight: Parameter, bias: Parameter, bases: Sequence[RampBasis]):
        def turned(tensor: Tensor) -> Tensor:
            return tensor.flatten(1).unflatten(1, tensor.shape[:0:-1]).mT

        self.weight, self.bias = Parameter(turned(weight.value), turned(weight.gradient)), bias
        from ..base.compiled import use_torchs_thread_count  # numba takes half a second to load

        use_torchs_thread_count()
        self.values, self.gradients = (
            [tensor.mT.numpy() for tensor in pair]
            for pair in ((self.weight.value, bias.value), (self.weight.gradient, bias.gradient))
        )
        most_columns, most_ramps = max(len(x.knots) for x in bases), max(len(x.means) for x in bases)
        edges, facts = (
            np.zeros((len(bases), most_columns + 1), int),
            np.zeros((len(bases), 4, most_ramps), np.float32),
        )
        for start, basis in enumerate(bases):
            starts, ends = (
                np.concatenate([own[part] for own in basis.knots]) for part in (slice(-1), slice(1, None))
            )
            edges[start, : len(basis.edges)] = basis.edges
            facts[start, :, : len(starts)] = basis.means, basis.rises, starts, ends - starts
        most = max(np.diff(basis.edges).max() for basis in bases)
        self.layout = np.array([len(x.knots) for x in bases]), edges, facts, np.float32(bases[0].height), most
        self.buffer = cache(lambda name, shape, kind: np.empty(shape, kind))

    def forward(self, values: Tensor, training: bool) -> Tensor:
        from .ramp_kernels import look_up

        starts, _, rows = values.shape
        self.found = (
            self.buffer("ramps", values.shape, np.uint32),
            self.buffer("shares", values.shape, np.float32),
        )
        outputs = self.buffer("outputs", (starts, rows, self.bias.value.shape[1]), np.float32)
        look_up(*self.values, *self.layout, values.mT.contiguous().numpy(), *self.found, outputs)
        return torch.from_numpy(outputs).mT

    def learn(self, gradient: Tensor) -> None:
        from .ramp_kernels import gather_gradient

        gather_gradient(*self.gradients, *self.layout, *self.found, gradient.mT.contiguous().numpy())
