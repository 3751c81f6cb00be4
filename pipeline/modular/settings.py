"""What defines one training run of the transformer."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..errors import GlassnetError
from ..validation import Device, Seed, Settings

MAX_MODULUS = 512
MAX_WIDTH = 4096
MAX_HEADS = 64
# The analysis holds every neuron's activation on every pair: this many take 1.2 GB.
MAX_ACTIVATIONS = 300_000_000

Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
Beta = Annotated[float, Field(ge=0, lt=1)]


class Addition(Settings):
    modulus: Annotated[int, Field(ge=3, le=MAX_MODULUS)]
    train_fraction: Annotated[float, Field(gt=0, lt=1)]

    @property
    def train_count(self) -> int:
        return int(self.train_fraction * self.modulus**2)

    @model_validator(mode="after")
    def _has_training_pairs(self) -> Self:
        if self.train_count == 0:
            raise ValueError(f"train_fraction={self.train_fraction} leaves no pair to train on")
        return self


class Shape(Settings):
    d_model: Width
    heads: Annotated[int, Field(ge=1, le=MAX_HEADS)]
    d_head: Annotated[int, Field(ge=1, le=MAX_WIDTH // 8)]
    d_mlp: Width

    def check_fits(self, modulus: int) -> None:
        if modulus**2 * self.d_mlp > MAX_ACTIVATIONS:
            raise GlassnetError(
                f"modulus² × d_mlp is {modulus**2 * self.d_mlp:,}, and the limit is {MAX_ACTIVATIONS:,}"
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
    task: Addition
    model: Shape
    training: Training
    seed: Seed
    device: Device

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        self.model.check_fits(self.task.modulus)
        return self
