"""The files that users keep of a table model."""

from dataclasses import dataclass, field

import numpy as np

from ...base.files import digest
from ...base.scaling import Scale
from ...base.settings import Task
from ...networks.models import TrainedNetwork, Weights
from ...tables.encoding import Encoder
from ...tables.table import LabelType

BACKGROUND = "background.safetensors"


@dataclass(frozen=True)
class SavedModel:
    """A network with its preprocessing. Version 1 lacks the fields that have defaults."""

    encoder: Encoder
    weights: Weights
    task: Task
    target: str
    classes: list[str]
    scale: Scale = field(default_factory=Scale)
    floor: float | None = None
    label_type: LabelType = "text"

    @property
    def network(self) -> TrainedNetwork:
        return TrainedNetwork(self.weights, self.scale, floor=self.floor)

    @property
    def mark(self) -> str:
        return digest([layer.bias.tolist() for layer in self.weights.layers])


@dataclass(frozen=True)
class Background:
    """The training rows' inputs. They are rows of the table, so they stay out of the model's own file."""

    model: str  # its mark
    inputs: np.ndarray
