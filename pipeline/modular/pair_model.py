"""What training and the analysis ask of a model, whatever its architecture."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self

import torch
from jaxtyping import Float
from torch import Tensor, nn

from .hooks import Hooked
from .settings import Nonlinearity, Shape

Side = Literal["a", "b", "answer"]
NONLINEARITIES: dict[Nonlinearity, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": nn.functional.gelu,
    "gelu_new": partial(nn.functional.gelu, approximate="tanh"),
    "silu": nn.functional.silu,
    "solu": lambda x: x * x.softmax(-1),
}


@dataclass(frozen=True)
class Places:
    """The names of the activations that the analysis reads and replaces, beside `hook_embed`."""

    neurons: str  # of the last layer
    mlp_out: str
    readout: str  # what the unembedding reads
    logits: str


def weight(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


class PairModel(Hooked, ABC):
    """Maps the tokens `a b =`, shaped (pair, 3), to logits. A model with no `=` also takes `a b`."""

    places: Places

    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.modulus, self.shape = modulus, shape

    @property
    @abstractmethod
    def W_L(self) -> Float[Tensor, "neuron p"]:
        """The map from the last neurons to the logits."""

    @property
    @abstractmethod
    def neuron_weights(self) -> list[nn.Parameter]:
        """The matrices into and out of the last neurons."""

    @abstractmethod
    def element_weights(self) -> dict[str, tuple[Side, Float[Tensor, "p n"]]]:
        """Each matrix with a row for every element, and which element: an embedding first, and W_L last."""

    @abstractmethod
    def initial_spread(self, weights: Tensor) -> float: ...

    def weights(self) -> dict[str, nn.Parameter]:
        """Those that train."""
        return {name: x for name, x in self.named_parameters() if ".b_" not in name}

    def initialize(self, seed: int) -> Self:
        generator = torch.Generator().manual_seed(seed)
        for name, x in self.weights().items():
            if name.rpartition(".")[2].startswith("W"):
                nn.init.normal_(x, std=self.initial_spread(x), generator=generator)
        return self
