"""Many networks of one shape, run as one: every tensor has a leading `start` axis."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn import functional

from ..base.settings import Task
from .layers import Activate, Affine, Dropout, Normalize, Parameter, StackedLayer
from .models import Examples, Layer
from .ramps import RampAffine, RampBasis
from .settings import Init, Network

# On a large table the training loss is measured on a fixed random sample.
MEASURED_ROWS = 4096

ROWS_PER_BLOCK = 256


class Start:
    """One attempt at one model: its first weights, then its batches, noise and dropout masks.

    `held_out` picks its validation rows from an order that is the same for every start with this seed, and in
    which a group's rows stand together.
    """

    def __init__(
        self,
        network: Network,
        split: Examples,
        *,
        outputs: int,
        seed: int,
        number: int,
        held_out: slice,
        basis: RampBasis | None = None,
    ):
        self.network, self.split, self.basis = network, split, basis
        rows, self.columns = split.inputs.shape
        self.random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1, number]))
        self.layers = [
            first_layer(fan_in, fan_out, network.init, self.random)
            for fan_in, fan_out in pairwise([self.columns, *network.layers, outputs])
        ]
        if basis:  # the ramps start flat
            first = self.layers[0]
            self.layers[0] = Layer(np.pad(first.weight, [(0, 0), (0, len(basis.means))]), first.bias)
        # A stream of its own: the caller may well have used `default_rng(seed)` to make the split.
        order = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0])).permutation(rows)
        if split.groups is not None:
            order = np.argsort(order[np.unique(split.groups, return_inverse=True)[1]], kind="stable")
        self.validation_rows, self.train_rows = order[held_out], np.delete(order, held_out)
        self.measured_rows = self.train_rows[:MEASURED_ROWS]
        self.batch_size = min(network.batch_size or rows, len(self.train_rows))

    @property
    def full_batch(self) -> bool:
        return self.batch_size == len(self.train_rows)

    def draw_batches(self) -> Int[np.ndarray, "batch row"]:
        """One epoch: a shuffle's whole batches, up to `batches_per_epoch`, and more to reach the fewest."""
        fewest = min(
            self.network.fewest_batches, self.network.batches_per_epoch or self.network.fewest_batches
        )
        batches = self._shuffled()
        more = (self._shuffled() for _ in range((fewest - 1) // len(batches)))
        return np.concatenate([batches, *more])[: max(fewest, len(batches))]

    def _shuffled(self) -> Int[np.ndarray, "batch row"]:
        if self.full_batch:
            return self.train_rows[None]
        count = len(self.train_rows) // self.batch_size
        count = min(count, self.network.batches_per_epoch or count)
        return self.random.choice(self.train_rows, (count, self.batch_size), replace=False)


def first_layer(fan_in: int, fan_out: int, init: Init, random: np.random.Generator) -> Layer:
    # A uniform draw from ±bound has variance bound² / 3.
    bound = {
        "torch": np.sqrt(1 / fan_in),
        "uniform": 1.0,
        "xavier": np.sqrt(6 / (fan_in + fan_out)),
        "he": np.sqrt(6 / fan_in),
    }[init]
    weight = random.uniform(-bound, bound, (fan_out, fan_in))
    bias = random.uniform(-bound, bound, fan_out) if init == "torch" else np.zeros(fan_out)
    return Layer(weight.astype(np.float32), bias.astype(np.float32))


class Stack:
    """All parameters lie in one tensor, weights first, so that an optimizer step is one operation.

    A start with fewer columns than the widest gets zero inputs and zero weights there, which stay zero.
    """

    def __init__(self, starts: Sequence[Start], device: torch.device):
        self.starts, self.device = starts, device
        self.network = network = starts[0].network
        self.columns = max(start.columns for start in starts)
        widest = max(start.layers[0].weight.shape[1] for start in starts)
        widths = [widest, *(len(layer.bias) for layer in starts[0].layers)]
        normalized = network.layers if network.batch_norm else []
        weight_shapes = [(outputs, inputs) for inputs, outputs in pairwise(widths)]
        self.weight_count = sum(outputs * inputs for outputs, inputs in weight_shapes)
        parts = iter(self._allocate(weight_shapes + [(units, 1) for units in widths[1:] + 2 * normalized]))
        self.affines = [Affine(weight, next(parts)) for weight in [next(parts) for _ in weight_shapes]]
        self.norms = [Normalize(gain, next(parts)) for gain in [next(parts) for _ in normalized]]
        self.first: Affine | RampAffine = self.affines.pop(0)
        if bases := [start.basis for start in starts if start.basis]:
            self.first = RampAffine(self.first.weight, self.first.bias, bases)

        self.later_layers: list[StackedLayer] = []  # all that follow the first affine layer
        for depth, affine in enumerate(self.affines):
            if network.batch_norm:
                self.later_layers.append(self.norms[depth])
            self.later_layers.append(Activate(network.activation))
            if network.dropout:
                self.later_layers.append(Dropout(network.dropout, [start.random for start in starts]))
            self.later_layers.append(affine)

        for index, start in enumerate(starts):
            for (weight, bias), layer in zip(self._values_of(index), start.layers, strict=True):
                weight[:], bias[:, 0] = torch.from_numpy(layer.weight), torch.from_numpy(layer.bias)

    @property
    def state(self) -> list[Float[Tensor, "start _ _"]]:
        """All that the starts have learned."""
        return [self.parameters, *(part for norm in self.norms for part in (norm.mean, norm.variance))]

    def forward(
        self, inputs: Float[Tensor, "start column row"], *, training: bool
    ) -> Float[Tensor, "start output row"]:
        """The outputs, in a buffer that the next call reuses."""
        values = inputs + self._noise(inputs.shape[2]) if training and self.network.noise else inputs
        for layer in (self.first, *self.later_layers):
            values = layer.forward(values, training)
        return values

    def backward(self, gradient: Float[Tensor, "start output row"]) -> None:
        """Fill `self.gradient`, given the gradient of the last outputs."""
        for layer in reversed(self.later_layers):
            gradient = layer.backward(gradient)
        self.first.learn(gradient)

    def weights_of(self, index: int) -> list[Layer]:
        """One start without its padding, and with batch normalization folded into the layer before it."""
        layers, start = [], self.starts[index]
        for depth, (weight, bias) in enumerate(self._values_of(index)):
            if depth < len(self.norms):
                factor, offset = self.norms[depth].as_affine()
                weight, bias = weight * factor[index], bias * factor[index] + offset[index]
            layers.append(Layer(weight.numpy(force=True), bias[:, 0].numpy(force=True)))
        return [start.basis.on_plain_ramps(layers[0]), *layers[1:]] if start.basis else layers

    def _values_of(self, index: int) -> Iterator[tuple[Tensor, Tensor]]:
        affines: list[Affine | RampAffine] = [self.first, *self.affines]
        for affine, layer in zip(affines, self.starts[index].layers, strict=True):
            yield affine.weight.value[index, :, : layer.weight.shape[1]], affine.bias.value[index]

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


Batch = tuple[Float[Tensor, "start column row"], Float[Tensor, "start 1 row"]]


class Objective:
    """Mean squared error or cross-entropy. The starts of the stack belong to the splits in equal runs."""

    def __init__(self, stack: Stack, examples: Sequence[Examples], task: Task):
        self.stack, self.task = stack, task
        rows = len(examples[0].targets)
        inputs = np.zeros((len(examples), rows, stack.columns), np.float32)
        for padded, split in zip(inputs, examples, strict=True):
            padded[:, : split.inputs.shape[1]] = split.inputs
        targets = np.concatenate([split.targets for split in examples], dtype=np.float32)
        self.inputs = torch.from_numpy(inputs).flatten(0, 1).to(stack.device)
        self.targets = torch.from_numpy(targets).to(stack.device)
        self.first_rows = np.arange(len(examples)).repeat(len(stack.starts) // len(examples)) * rows

    def batch(self, rows: Int[np.ndarray, "start row"]) -> Batch:
        """For each start, these rows of its own split."""
        places = torch.from_numpy(rows + self.first_rows[:, None]).to(self.stack.device)
        return functional.embedding(places, self.inputs).mT, self.targets.take(places)[:, None]

    def backpropagate(self, batch: Batch) -> None:
        """Leave the gradient of each start's mean loss on `batch` in the stack."""
        inputs, targets = batch
        outputs = self.stack.forward(inputs, training=True)
        # For all three losses, the slope at the outputs is the prediction less the truth.
        if self.task == "regression":
            error = outputs.sub_(targets).mul_(2)
        elif outputs.shape[1] == 1:
            error = outputs.sigmoid_().sub_(targets)
        else:
            classes = torch.arange(outputs.shape[1], device=outputs.device)
            error = outputs.softmax(dim=1).sub_((targets == classes[:, None]).float())
        self.stack.backward(error.div_(targets.shape[2]))

    def evaluate(self, rows: Int[np.ndarray, "start row"]) -> Float[np.ndarray, " start"]:
        """The mean loss with no noise, dropout or penalty; infinite where it is not a number."""
        blocks = np.split(rows, range(ROWS_PER_BLOCK, rows.shape[1], ROWS_PER_BLOCK), axis=1)
        total = (
            torch.stack([self._losses(self.batch(block)).sum(dim=(1, 2)) for block in blocks])
            .double()
            .sum(dim=0)
        )
        return np.nan_to_num(total.numpy(force=True) / rows.shape[1], nan=np.inf, posinf=np.inf)

    def _losses(self, batch: Batch) -> Float[Tensor, "start 1 row"]:
        inputs, targets = batch
        outputs = self.stack.forward(inputs, training=False)
        if self.task == "regression":
            return (outputs - targets).square()
        if outputs.shape[1] == 1:
            return functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none")
        return -outputs.log_softmax(dim=1).gather(1, targets.long())
