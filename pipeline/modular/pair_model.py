"""What training and the analysis ask of a model, whatever its architecture."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from ..base.errors import GlassnetError
from .hooks import Hooked
from .settings import Nonlinearity, Shape

if TYPE_CHECKING:
    from .checkpoints import Checkpoint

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
    probed: tuple[str, ...]
    around_mlp: str | None = None  # the stream that the last MLP adds to


def weight(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


def is_matrix(name: str) -> bool:
    """Rather than a bias, or a layer normalization's scale."""
    return name.rpartition(".")[2].startswith("W")


class PairModel(Hooked, ABC):
    """Maps the tokens `a b =`, shaped (pair, 3), to the answer's logits. The `=` may be left out."""

    places: Places
    checkpoint: Checkpoint | None = None  # for a model in a user's hands: its operation and its split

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
    def hidden_matrices(self) -> dict[str, int]:
        """The weights that neither embed nor unembed, by name, each with the axis that joins no heads."""

    @abstractmethod
    def element_weights(self) -> dict[str, tuple[Side, Float[Tensor, "p n"]]]:
        """Each matrix with a row for every element, and which element: an embedding first, and W_L last."""

    @abstractmethod
    def initial_spread(self, weights: Tensor) -> float: ...

    def as_tokens(self, given: Any) -> Int[Tensor, "pair 3"]:
        tokens = torch.atleast_2d(torch.as_tensor(given, device=next(self.parameters()).device))
        if tokens.is_floating_point() or tokens.shape[1:] not in ((2,), (3,)):
            raise GlassnetError(
                f"tokens are whole numbers, a row `a b =` or `a b` for each pair; these are {tokens.dtype} "
                f"of shape {tuple(tokens.shape)}"
            )
        if tokens.is_cpu and (
            (tokens < 0).any() or (tokens > self.modulus).any()
        ):  # a GPU would have to wait
            raise GlassnetError(f"a and b run from 0 to {self.modulus - 1}, and `=` is {self.modulus}")
        return nn.functional.pad(tokens.long(), (0, 3 - tokens.shape[1]), value=self.modulus)

    def show_every_position(self) -> None:
        """Also compute the activations that the answer does not depend on."""

    def weights(self) -> dict[str, nn.Parameter]:
        """Those that train."""
        return {name: x for name, x in self.named_parameters() if ".b_" not in name}

    def initialize(self, seed: int) -> Self:
        generator = torch.Generator().manual_seed(seed)
        for name, x in self.weights().items():
            if is_matrix(name):
                nn.init.normal_(x, std=self.initial_spread(x), generator=generator)
        return self
