"""What network to train, and how."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from ..base.settings import Settings

Activation = Literal["relu", "leaky_relu", "gelu", "tanh", "sigmoid"]
Init = Literal["torch", "uniform", "xavier", "he"]

MAX_DEPTH = 32
MAX_WIDTH = 4096
MAX_HIDDEN_WEIGHTS = 5_000_000
MAX_SCALAR_UNITS = 64

Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]

# The scalar network is plain SGD on ReLU units; these keys can have no other value there.
SCALAR_RECIPE = {
    "activation": "relu",
    "batch_norm": False,
    "ramps": 0,
    "members": 1,
    "averaging": 0,
    "dropout": 0,
    "l1": 0,
    "l2": 0,
    "l2_search": [],
    "weight_decay": 0,
    "shrinkage": 0,
    "noise": 0,
    "optimizer": "sgd",
    "schedule": "constant",
    "early_stopping": False,
}


class Network(Settings):
    hidden: Annotated[list[Width], Field(max_length=MAX_DEPTH)]
    depth: Annotated[int, Field(ge=0, le=MAX_DEPTH)] | None
    width: Width | None
    activation: Activation
    init: Init
    batch_norm: bool
    ramps: Annotated[int, Field(ge=0, le=256)]
    members: Annotated[int, Field(ge=1, le=32)]
    blend: bool
    floor: bool

    dropout: Annotated[float, Field(ge=0, lt=1)]
    l1: NonNegativeFloat
    l2: NonNegativeFloat
    l2_search: list[Annotated[float, Field(gt=0)]]
    weight_decay: NonNegativeFloat
    shrinkage: NonNegativeFloat
    noise: NonNegativeFloat

    optimizer: Literal["sgd", "adam", "adamw"]
    learning_rate: Annotated[float, Field(gt=0)]
    schedule: Literal["constant", "step", "exponential", "one_cycle"]
    final_rate_share: Annotated[float, Field(gt=0, le=1)]
    rate_drops: PositiveInt

    batch_size: PositiveInt | None
    batches_per_epoch: PositiveInt | None
    fewest_batches: PositiveInt
    epochs: PositiveInt
    averaging: Annotated[float, Field(ge=0, lt=1)]
    early_stopping: bool
    patience: PositiveInt
    validation_fraction: Annotated[float, Field(gt=0, lt=1)]

    restarts: Annotated[int, Field(ge=1, le=256)]
    standardize_target: bool
    engine: Literal["torch", "scalar"]

    @property
    def layers(self) -> list[int]:
        """Units in each hidden layer: `hidden`, with whatever `depth` and `width` say in its place."""
        if self.depth is None and self.width is None:
            return self.hidden
        depth = max(len(self.hidden), 1) if self.depth is None else self.depth
        return [self.width or self.hidden[0] for _ in range(depth)]

    @property
    def has_ramps(self) -> bool:
        """Without hidden layers, the model is to be linear."""
        return bool(self.ramps and self.layers)

    @property
    def blends(self) -> bool:
        fits = self.has_ramps and len(self.layers) == 1 and self.activation == "relu"
        return self.blend and self.early_stopping and fits

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.depth and not self.width and not self.hidden:
            raise ValueError("depth needs a width, because hidden is empty; set width too")
        weights = sum(inputs * outputs for inputs, outputs in pairwise(self.layers))
        if weights > MAX_HIDDEN_WEIGHTS:
            raise ValueError(
                f"the hidden layers are joined by {weights:,} weights and the limit is "
                f"{MAX_HIDDEN_WEIGHTS:,}; use fewer or narrower layers"
            )
        if self.batch_norm and self.batch_size == 1:
            raise ValueError("batch_norm needs a batch_size of 2 or more")
        return self

    @model_validator(mode="after")
    def _check_engine(self) -> Self:
        if self.engine == "torch":
            return self
        needed = [
            f"{key}={str(value).lower()}"
            for key, value in SCALAR_RECIPE.items()
            if getattr(self, key) != value
        ]
        if needed:
            raise ValueError(f"the scalar engine needs {', '.join(needed)}; set that, or engine=torch")
        if sum(self.layers) > MAX_SCALAR_UNITS:
            raise ValueError(
                f"the scalar engine takes at most {MAX_SCALAR_UNITS} hidden units; use fewer, or engine=torch"
            )
        return self
