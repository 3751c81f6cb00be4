"""What defines one training run."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from jaxtyping import Bool
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ..base.errors import GlassnetError
from ..base.files import digest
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


class ModularTask(Settings):
    modulus: Annotated[int, Field(ge=MIN_ORDER, le=MAX_ORDER)]
    train_fraction: Annotated[float, Field(gt=0, lt=1)]
    operation: str = "add"  # a field that has a default is one that version 1 of the checkpoint lacks
    checksum: str | None = None  # of a file's answers, so that whatever depends on the settings sees an edit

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
        checksum = digest([table.answers.tolist(), table.elements]) if is_file_name(self.operation) else None
        if self.checksum not in (None, checksum):
            raise GlassnetError(f"{self.operation} changed while glassnet was running; run it again")
        vars(self).update(modulus=table.order, checksum=checksum)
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
