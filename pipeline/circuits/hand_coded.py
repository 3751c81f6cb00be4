"""Hand-coded versions of an adder's parts: trigonometric formulas with fitted coefficients.

Each is fitted to the network's own activations. It sees no label, and never adds a and b as integers.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import pad

from ..modular.hooks import Cache
from ..modular.operations import waves
from ..modular.transformer import Transformer
from .pairs import BATCH, MLP_OUT, SCORES
from .settings import Part


@dataclass(frozen=True)
class HandCoded(ABC):
    """Computes the activation of that name, in place of the weights whose names contain one of `replaces`."""

    activation: ClassVar[str]
    replaces: ClassVar[tuple[str, ...]]

    model: Transformer
    frequencies: Sequence[int]
    coefficients: Tensor

    @abstractmethod
    def __call__(self, cache: Cache) -> Tensor: ...

    @abstractmethod
    def equations(self, cache: Cache) -> tuple[Float[Tensor, "*fit n term"], Float[Tensor, "*fit n output"]]:
        """Terms and targets: the coefficients make `terms @ coefficients` as near the targets as they can."""

    @classmethod
    @torch.no_grad()
    def fit(cls, model: Transformer, tokens: Int[Tensor, "pair 3"], frequencies: Sequence[int]) -> Self:
        blank = cls(model, frequencies, torch.empty(0))
        batches = (blank.equations(model.run_with_cache(batch)[1]) for batch in tokens.split(BATCH))
        return cls(model, frequencies, least_squares(batches).float())

    @cached_property
    def waves(self) -> Float[Tensor, "p term"]:
        """For each number: every cosine, every sine, and 1."""
        return pad(
            torch.from_numpy(np.hstack([*waves(self.frequencies, self.model.modulus)])).float(),
            (0, 1),
            value=1,
        )

    def waves_of_sum(self, cache: Cache) -> Float[Tensor, "pair term"]:
        """The same terms for a + b, by the product identities."""
        (cos_a, sin_a), (cos_b, sin_b) = (self.waves[x, :-1].chunk(2, dim=1) for x in cache.tokens.T[:2])
        products = torch.cat([cos_a * cos_b - sin_a * sin_b, sin_a * cos_b + cos_a * sin_b], dim=1)
        return pad(products, (0, 1), value=1)


def least_squares(batches: Iterable[tuple[Tensor, Tensor]]) -> Tensor:
    """By the normal equations, so that no more than one batch is ever in memory."""
    gram = overlap = torch.zeros(())
    for terms, targets in batches:
        gram, overlap = (
            gram + terms.double().mT @ terms.double(),
            overlap + terms.double().mT @ targets.double(),
        )
    return torch.linalg.pinv(gram, rtol=1e-10, hermitian=True) @ overlap


class HandCodedEmbedding(HandCoded):
    """A number's embedding is a sum of its waves. The embedding of `=` stays."""

    activation, replaces = "hook_embed", (".W_E",)

    def __call__(self, cache: Cache) -> Float[Tensor, "pair position d_model"]:
        return torch.cat([self.waves @ self.coefficients, self.model.embed.W_E[-1:]])[cache.tokens]

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        return self.waves[cache.tokens[:, :2]].flatten(0, 1), cache[self.activation][:, :2].flatten(0, 1)


class HandCodedAttention(HandCoded):
    """The scores of a and of b, relative to that of `=`, are sums of their waves. The softmax stays."""

    activation, replaces = SCORES, ("_Q", "_K")

    def __call__(self, cache: Cache) -> Float[Tensor, "pair head 1 position"]:
        return pad((self.waves[cache.tokens.T[:2]] @ self.coefficients).permute(1, 2, 0), (0, 1))[:, :, None]

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        scores = cache[SCORES][:, :, -1]
        return self.waves[cache.tokens.T[:2]], (scores[..., :2] - scores[..., 2:]).permute(2, 0, 1)


class HandCodedMLP(HandCoded):
    """Writes cos and sin of w_k(a + b) into the residual stream."""

    activation, replaces = MLP_OUT, (".mlp.",)

    def __call__(self, cache: Cache) -> Float[Tensor, "pair 1 d_model"]:
        return (self.waves_of_sum(cache) @ self.coefficients)[:, None]

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        return self.waves_of_sum(cache), cache[MLP_OUT][:, -1]


class HandCodedUnembedding(HandCoded):
    """Reads one amplitude per wave off the residual stream; logit c is those waves at c."""

    activation, replaces = "unembed.hook_out", ("unembed.",)

    def __call__(self, cache: Cache) -> Float[Tensor, "pair 1 p"]:
        return pad(cache["unembed.hook_in"], (0, 1), value=1) @ self.coefficients @ self.waves.T

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        amplitudes = cache[self.activation][:, -1] @ torch.linalg.pinv(self.waves).T
        return pad(cache["unembed.hook_in"][:, -1], (0, 1), value=1), amplitudes


class Formula(HandCoded):
    """Every part at once: logit(c) = Σ α_k cos(w_k(a + b − c)). No residual stream is left."""

    activation, replaces = "unembed.hook_out", (".",)

    def __call__(self, cache: Cache) -> Float[Tensor, "pair p"]:
        weighted = self.waves_of_sum(cache)[:, :-1] * self.coefficients.flatten().repeat(2)
        return weighted @ self.waves[:, :-1].T

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        # Waves in c are orthogonal, so each α_k is fitted alone, to the logits' amplitudes at frequency k.
        amplitudes = cache[self.activation][:, -1] @ torch.linalg.pinv(self.waves).T
        terms, targets = (torch.cat(x[:, :-1].chunk(2, 1)).T for x in (self.waves_of_sum(cache), amplitudes))
        return terms[..., None], targets[..., None]


HAND_CODED: dict[Part, type[HandCoded]] = {
    "embedding": HandCodedEmbedding,
    "attention": HandCodedAttention,
    "mlp": HandCodedMLP,
    "unembedding": HandCodedUnembedding,
}
