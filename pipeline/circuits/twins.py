"""Hand-coded twins of the transformer's parts: trigonometric formulas with fitted coefficients.

A twin is fitted to the network's own activations. It sees no label, and never adds a and b as integers.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import pad

from ..modular.transformer import Trace, Transformer
from . import fourier
from .grid import BATCH
from .settings import Part


@dataclass(frozen=True)
class Twin(ABC):
    """Computes one activation of a `Trace`, in place of the weights whose names contain one of `replaces`."""

    activation: ClassVar[str]
    replaces: ClassVar[tuple[str, ...]]

    modulus: int
    frequencies: Sequence[int]
    coefficients: Tensor

    @abstractmethod
    def __call__(self, trace: Trace) -> Tensor: ...

    @abstractmethod
    def equations(self, trace: Trace) -> tuple[Float[Tensor, "*fit n term"], Float[Tensor, "*fit n output"]]:
        """Terms and targets: the coefficients make `terms @ coefficients` as near the targets as they can."""

    @classmethod
    @torch.no_grad()
    def fit(cls, model: Transformer, tokens: Int[Tensor, "pair 3"], frequencies: Sequence[int]) -> Self:
        blank = cls(model.modulus, frequencies, torch.empty(0))
        batches = (blank.equations(Trace(model, batch)) for batch in tokens.split(BATCH))
        return cls(model.modulus, frequencies, least_squares(batches).float())

    @cached_property
    def waves(self) -> Float[Tensor, "p term"]:
        """For each number: every cosine, every sine, and 1."""
        return pad(torch.cat(fourier.waves(self.frequencies, self.modulus), dim=1).float(), (0, 1), value=1)

    def waves_of_sum(self, trace: Trace) -> Float[Tensor, "pair term"]:
        """The same terms for a + b, by the product identities."""
        (cos_a, sin_a), (cos_b, sin_b) = (self.waves[x, :-1].chunk(2, dim=1) for x in trace.tokens.T[:2])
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


class EmbeddingTwin(Twin):
    """A number's embedding is a sum of its waves. The embedding of `=` stays."""

    activation, replaces = "embedding", (".W_E",)

    def __call__(self, trace: Trace) -> Float[Tensor, "pair position d_model"]:
        return torch.cat([self.waves @ self.coefficients, trace.model.embed.W_E[-1:]])[trace.tokens]

    def equations(self, trace: Trace) -> tuple[Tensor, Tensor]:
        return self.waves[trace.tokens[:, :2]].flatten(0, 1), trace.embedding[:, :2].flatten(0, 1)


class AttentionTwin(Twin):
    """The scores of a and of b, relative to that of `=`, are sums of their waves. The softmax stays."""

    activation, replaces = "scores", ("_Q", "_K")

    def __call__(self, trace: Trace) -> Float[Tensor, "pair head position"]:
        return pad((self.waves[trace.tokens.T[:2]] @ self.coefficients).permute(1, 2, 0), (0, 1))

    def equations(self, trace: Trace) -> tuple[Tensor, Tensor]:
        return self.waves[trace.tokens.T[:2]], (trace.scores[..., :2] - trace.scores[..., 2:]).permute(
            2, 0, 1
        )


class MLPTwin(Twin):
    """Writes cos and sin of w_k(a + b) into the residual stream."""

    activation, replaces = "mlp_output", (".mlp.",)

    def __call__(self, trace: Trace) -> Float[Tensor, "pair d_model"]:
        return self.waves_of_sum(trace) @ self.coefficients

    def equations(self, trace: Trace) -> tuple[Tensor, Tensor]:
        return self.waves_of_sum(trace), trace.mlp_output


class UnembeddingTwin(Twin):
    """Reads one amplitude per wave off the residual stream; logit c is those waves at c."""

    activation, replaces = "logits", ("unembed.",)

    def __call__(self, trace: Trace) -> Float[Tensor, "pair p"]:
        return pad(trace.after_mlp, (0, 1), value=1) @ self.coefficients @ self.waves.T

    def equations(self, trace: Trace) -> tuple[Tensor, Tensor]:
        amplitudes = trace.logits @ torch.linalg.pinv(self.waves).T
        return pad(trace.after_mlp, (0, 1), value=1), amplitudes


class FormulaTwin(Twin):
    """Every part at once: logit(c) = Σ α_k cos(w_k(a + b − c)). No residual stream is left."""

    activation, replaces = "logits", (".",)

    def __call__(self, trace: Trace) -> Float[Tensor, "pair p"]:
        return (self.waves_of_sum(trace)[:, :-1] * self.coefficients.flatten().repeat(2)) @ self.waves[
            :, :-1
        ].T

    def equations(self, trace: Trace) -> tuple[Tensor, Tensor]:
        # Waves in c are orthogonal, so each α_k is fitted alone, to the logits' amplitudes at frequency k.
        amplitudes = trace.logits @ torch.linalg.pinv(self.waves).T
        terms, targets = (torch.cat(x[:, :-1].chunk(2, 1)).T for x in (self.waves_of_sum(trace), amplitudes))
        return terms[..., None], targets[..., None]


TWINS: dict[Part, type[Twin]] = {
    "embedding": EmbeddingTwin,
    "attention": AttentionTwin,
    "mlp": MLPTwin,
    "unembedding": UnembeddingTwin,
}
