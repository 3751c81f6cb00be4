"""The models, by the value of the setting `architecture`."""

from collections.abc import Callable

from .mlp import Perceptron
from .network import Network
from .settings import Architecture, Shape
from .transformer import Transformer

ARCHITECTURES: dict[Architecture, Callable[[int, Shape], Network]] = {
    "transformer": Transformer,
    "mlp": Perceptron,
}


def build(modulus: int, shape: Shape) -> Network:
    return ARCHITECTURES[shape.architecture](modulus, shape)
