"""Everything random in training. Each start has its own generator, so its neighbours cannot affect it."""

from itertools import pairwise

import numpy as np
from jaxtyping import Int

from .examples import Examples
from .settings import Init, Network
from .weights import Layer

# On a large table the training loss is measured on a fixed random sample.
MEASURED_ROWS = 4096


class Start:
    """One attempt at one model: its first weights, then its batches, noise and dropout masks.

    `held_out` picks its validation rows from an order that is the same for every start with this seed.
    """

    def __init__(
        self, network: Network, split: Examples, *, outputs: int, seed: int, number: int, held_out: slice
    ):
        self.network, self.split = network, split
        rows, self.columns = split.inputs.shape
        self.random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[1, number]))
        self.layers = [
            first_layer(fan_in, fan_out, network.init, self.random)
            for fan_in, fan_out in pairwise([self.columns, *network.layers, outputs])
        ]
        # A stream of its own: the caller may well have used `default_rng(seed)` to make the split.
        order = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[0])).permutation(rows)
        self.validation_rows, self.train_rows = order[held_out], np.delete(order, held_out)
        self.measured_rows = self.train_rows[:MEASURED_ROWS]
        self.batch_size = min(network.batch_size or rows, len(self.train_rows))

    @property
    def full_batch(self) -> bool:
        return self.batch_size == len(self.train_rows)

    def draw_batches(self) -> Int[np.ndarray, "batch row"]:
        """One epoch: as many whole batches as fit, up to `batches_per_epoch`, with no row twice."""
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
