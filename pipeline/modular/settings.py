"""What defines one training run."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from jaxtyping import Bool
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..base.errors import GlassnetError
from ..base.settings import Device, Seed, Settings
from .groups import MAX_ORDER, MIN_ORDER
from .operations import Operation, is_file_name, operation_named

MAX_WIDTH = 4096
MAX_HEADS = 64
MAX_LAYERS = 8
# The analysis holds every neuron's activation on every pair: this many take 1.2 GB.
MAX_ACTIVATIONS = 300_000_000

Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
Beta = Annotated[float, Field(ge=0, lt=1)]
Rate = Annotated[float, Field(ge=0, le=1)]
Architecture = Literal["transformer", "mlp"]
WIDTHS = {"transformer": {"d_model": 128, "d_mlp": 512}, "mlp": {"d_model": 256, "d_mlp": 128}}

# By TransformerLens's names.
Nonlinearity = Literal["relu", "gelu", "gelu_new", "silu", "solu"]
Method = Literal["adamw", "grokfast", "perpendicular", "muon"]
Schedule = Literal["constant", "cosine"]
Loss = Literal["softmax", "stablemax"]


class ModularTask(Settings):
    modulus: Annotated[int, Field(ge=MIN_ORDER, le=MAX_ORDER)]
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
    def _follow_the_table(self) -> Self:
        table = self.table
        if self.train_fraction * len(table.labels) < 1:
            raise ValueError(f"train_fraction={self.train_fraction} leaves no pair to train on")
        vars(self).update(modulus=table.order)
        return self


class Shape(Settings):
    d_model: Width
    heads: Annotated[int, Field(ge=1, le=MAX_HEADS)]
    d_head: Annotated[int, Field(ge=1, le=MAX_WIDTH // 8)]
    d_mlp: Width
    layers: Annotated[int, Field(ge=1, le=MAX_LAYERS)] = 1
    activation: Nonlinearity = "relu"
    architecture: Architecture = "transformer"
    layer_norm: bool = False
    attention_rate: Rate = 1
    equals_token: bool = True

    @property
    def positions(self) -> int:
        return 2 + self.equals_token

    @model_validator(mode="before")
    @classmethod
    def _take_the_architectures_widths(cls, values: dict[str, Any]) -> dict[str, Any]:
        usual = WIDTHS.get(str(values.get("architecture")), WIDTHS["transformer"])
        return values | {name: width for name, width in usual.items() if values.get(name) is None}

    @model_validator(mode="after")
    def _has_only_its_own_parts(self) -> Self:
        changed = self.model_dump(exclude_defaults=True).keys() & {"layers", "layer_norm", "attention_rate"}
        if self.architecture == "mlp" and changed:
            raise ValueError(f"{min(changed)} is for transformers, and architecture is mlp")
        return self

    def check_fits(self, modulus: int) -> None:
        if (activations := modulus**2 * self.d_mlp * self.layers) > MAX_ACTIVATIONS:
            raise GlassnetError(
                f"elements² × d_mlp × layers is {activations:,}, and the limit is {MAX_ACTIVATIONS:,}"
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
    stop_when_grokked: bool = False
    schedule: Schedule = "constant"
    batch_size: PositiveInt | None = None
    optimizer: Method = "adamw"
    loss: Loss = "softmax"
    init_scale: PositiveFloat = 1
    start_from: str | None = None

    @property
    def may_stop_sooner(self) -> bool:
        return self.stop_when_settled or self.stop_when_grokked

    def rate_at(self, epoch: float) -> float:
        warmed_up = epoch / max(epoch, self.warmup_epochs)
        cooled = (1 + math.cos(math.pi * epoch / self.epochs)) / 2 if self.schedule == "cosine" else 1
        return self.learning_rate * warmed_up * cooled


class Recipe(Settings):
    task: ModularTask
    model: Shape
    training: Training
    seed: Seed
    device: Device

    @property
    def files(self) -> list[Path]:
        """The user's own, which training reads."""
        names = [self.task.operation] * is_file_name(self.task.operation) + [self.training.start_from]
        return [Path(name.strip()) for name in names if name]

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        self.model.check_fits(self.task.modulus)
        return self
