"""What defines one training run of the transformer."""

from typing import Annotated, Literal, Self

import numpy as np
from jaxtyping import Bool
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..base.errors import GlassnetError
from ..base.settings import Device, Seed, Settings
from .operations import Operation, operation_named

MAX_MODULUS = 512
MAX_WIDTH = 4096
MAX_HEADS = 64
MAX_LAYERS = 8
# The analysis holds every neuron's activation on every pair: this many take 1.2 GB.
MAX_ACTIVATIONS = 300_000_000

Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
Beta = Annotated[float, Field(ge=0, lt=1)]


# By TransformerLens's names.
Nonlinearity = Literal["relu", "gelu", "gelu_new", "silu", "solu"]


class ModularTask(Settings):
    modulus: Annotated[int, Field(ge=3, le=MAX_MODULUS)]
    train_fraction: Annotated[float, Field(gt=0, lt=1)]
    operation: str = "add"  # a field that has a default is one that version 1 of the checkpoint lacks

    @property
    def table(self) -> Operation:
        return operation_named(self.operation, self.modulus)

    def training_mask(self, seed: int) -> Bool[np.ndarray, " pair"]:
        """Over the operation's valid pairs."""
        pairs = len(self.table.labels)
        return np.random.default_rng(seed).permutation(pairs) < int(self.train_fraction * pairs)

    @model_validator(mode="after")
    def _has_training_pairs(self) -> Self:
        if self.train_fraction * len(self.table.labels) < 1:
            raise ValueError(f"train_fraction={self.train_fraction} leaves no pair to train on")
        return self


class Shape(Settings):
    d_model: Width
    heads: Annotated[int, Field(ge=1, le=MAX_HEADS)]
    d_head: Annotated[int, Field(ge=1, le=MAX_WIDTH // 8)]
    d_mlp: Width
    layers: Annotated[int, Field(ge=1, le=MAX_LAYERS)] = 1
    activation: Nonlinearity = "relu"

    def check_fits(self, modulus: int) -> None:
        if (activations := modulus**2 * self.d_mlp * self.layers) > MAX_ACTIVATIONS:
            raise GlassnetError(
                f"modulus² × d_mlp × layers is {activations:,}, and the limit is {MAX_ACTIVATIONS:,}"
            )


class Training(Settings):
    epochs: PositiveInt
    learning_rate: PositiveFloat
    weight_decay: NonNegativeFloat
    betas: tuple[Beta, Beta]
    warmup_epochs: NonNegativeInt
    evaluate_every: PositiveInt
    stop_when_settled: bool
    settle_epochs: PositiveInt
    settle_tolerance: PositiveFloat


class Recipe(Settings):
    task: ModularTask
    model: Shape
    training: Training
    seed: Seed
    device: Device

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        self.model.check_fits(self.task.modulus)
        return self
