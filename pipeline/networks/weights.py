"""A network as plain arrays, which can be stored and read without torch."""

from dataclasses import dataclass

import numpy as np

from .settings import Activation


@dataclass(frozen=True)
class Layer:
    weight: np.ndarray  # [output, input], as in torch.nn.Linear
    bias: np.ndarray  # [output]


@dataclass(frozen=True)
class Weights:
    """Affine layers with the same activation between each pair, and none after the last."""

    layers: list[Layer]
    activation: Activation
