"""The models, by the value of the setting `architecture`."""

from collections.abc import Callable

from .mlp import Perceptron
from .pair_model import PairModel
from .settings import Architecture, Shape
from .transformer import Transformer

ARCHITECTURES: dict[Architecture, Callable[[int, Shape], PairModel]] = {
    "transformer": Transformer,
    "mlp": Perceptron,
}


def build(modulus: int, shape: Shape) -> PairModel:
    return ARCHITECTURES[shape.architecture](modulus, shape)
