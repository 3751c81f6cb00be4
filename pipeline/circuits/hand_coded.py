"""Hand-coded versions of a model's parts: sums of the entries of representations, with fitted coefficients.

Each is fitted to the network's own activations. It sees no label, and never looks a product up: that of a and
b comes from multiplying their matrices, which for waves is the identities for cos and sin of a sum.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import pad

from ..modular.hooks import Cache
from ..modular.pair_model import PairModel, Side
from ..modular.transformer import Transformer
from .pairs import BATCH
from .settings import Part
from .structure import Structure

SCORES = "blocks.0.attn.hook_attn_scores"


@dataclass(frozen=True)
class Terms:
    """The entries of some representations, then whether the element is the one set apart, and then 1."""

    structure: Structure
    chosen: Sequence[int]
    instead: dict[int, int] = field(
        default_factory=dict
    )  # for a control: others, whose entries fill the places

    @cached_property
    def matrices(self) -> dict[Side, list[Float[Tensor, "token d d"]]]:
        """Zero for the token that is set apart."""
        every = self.structure.group.representations
        own = [
            pad(torch.from_numpy(every[self.instead.get(k, k)].matrices).float(), (0, 0, 0, 0, 0, 1))
            for k in self.chosen
        ]
        return {side: [x[self.structure.elements(side)] for x in own] for side in self.structure.tokens}

    @cached_property
    def of(self) -> dict[Side, Float[Tensor, "token term"]]:
        return {side: self.entries(matrices) for side, matrices in self.matrices.items()}

    def products(self, tokens: Int[Tensor, "pair 3"]) -> list[Float[Tensor, "pair d d"]]:
        a, b = tokens[:, 0], tokens[:, 1]
        return [x[a] @ y[b] for x, y in zip(self.matrices["a"], self.matrices["b"], strict=True)]

    def entries(self, matrices: list[Float[Tensor, "n d d"]]) -> Float[Tensor, "n term"]:
        every, terms = self.structure.group.representations, []
        for k, matrix in zip(self.chosen, matrices, strict=True):
            own = matrix[:, :, : every[self.instead.get(k, k)].columns].flatten(1)
            terms.append(own[:, torch.arange(every[k].dimension * every[k].columns) % own.shape[1]])
        is_apart = [~matrices[0].flatten(1).any(1, keepdim=True)] * self.structure.sets_one_apart
        return pad(torch.cat(terms + is_apart, dim=1), (0, 1), value=1)


@dataclass(frozen=True)
class HandCoded(ABC):
    """Computes its `activation`, in place of the weights whose names contain one of `replaces`."""

    model: PairModel
    terms: Terms
    coefficients: Tensor = field(default_factory=lambda: torch.empty(0))
    # Before the neurons the network also uses harmonics, and some pairs go wrong without them.
    needs_harmonics: ClassVar[bool] = False

    @classmethod
    def suits(cls, model: PairModel) -> bool:
        return True

    @property
    @abstractmethod
    def activation(self) -> str: ...

    @property
    @abstractmethod
    def replaces(self) -> tuple[str, ...]: ...

    @abstractmethod
    def __call__(self, cache: Cache) -> Tensor: ...

    @abstractmethod
    def equations(self, cache: Cache) -> tuple[Float[Tensor, "*fit n term"], Float[Tensor, "*fit n output"]]:
        """Terms and targets: the coefficients make `terms @ coefficients` as near the targets as they can."""

    def inputs(self, cache: Cache) -> Float[Tensor, "2 pair term"]:
        return torch.stack([self.terms.of["a"][cache.tokens[:, 0]], self.terms.of["b"][cache.tokens[:, 1]]])


@torch.no_grad()
def fit(parts: Sequence[HandCoded], tokens: Int[Tensor, "pair 3"]) -> list[HandCoded]:
    """By the normal equations, so that no more than one batch is ever in memory."""
    sums = [(torch.zeros(()), torch.zeros(()))] * len(parts)
    for batch in tokens.split(BATCH):
        cache = parts[0].model.run_with_cache(batch)[1]
        equations: Iterable[Iterable[Tensor]] = (map(Tensor.double, part.equations(cache)) for part in parts)
        sums = [
            (gram + terms.mT @ terms, overlap + terms.mT @ targets)
            for (gram, overlap), (terms, targets) in zip(sums, equations, strict=True)
        ]
    solved = (torch.linalg.pinv(gram, rtol=1e-10, hermitian=True) @ overlap for gram, overlap in sums)
    return [replace(part, coefficients=x.float()) for part, x in zip(parts, solved, strict=True)]


class HandCodedEmbedding(HandCoded):
    """An element's embedding is a sum of its terms. The embedding of `=` stays."""

    needs_harmonics, activation, replaces = True, "hook_embed", ("W_E", "W_x", "W_y")

    def __call__(self, cache: Cache) -> Float[Tensor, "pair position d_model"]:
        vectors = [table[tokens] for table, tokens in zip(self._tables, cache.tokens.T, strict=False)]
        if isinstance(self.model, Transformer) and self.model.shape.equals_token:
            vectors.append(self.model.embed.W_E[-1].expand_as(vectors[0]))
        return torch.stack(vectors, dim=1)

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        terms, targets = self.inputs(cache), cache[self.activation][:, :2].transpose(0, 1)
        tokens = self.terms.structure.tokens
        if isinstance(self.model, Transformer) and np.array_equal(
            tokens["a"], tokens["b"]
        ):  # one table for both
            return terms.flatten(0, 1)[None], targets.flatten(0, 1)[None]
        return terms, targets

    @cached_property
    def _tables(self) -> Float[Tensor, "2 token d_model"]:
        return torch.stack([self.terms.of["a"], self.terms.of["b"]]) @ self.coefficients


class HandCodedAttention(HandCoded):
    """The scores of a and of b, relative to that of `=`, are sums of their terms. The softmax stays."""

    needs_harmonics, activation, replaces = True, SCORES, ("_Q", "_K")

    @classmethod
    def suits(cls, model: PairModel) -> bool:
        """Only where the query is always the same does a score depend on one token."""
        shape = model.shape
        return (
            isinstance(model, Transformer)
            and shape.layers == 1
            and shape.equals_token
            and shape.attention_rate > 0
        )

    def __call__(self, cache: Cache) -> Float[Tensor, "pair head 1 position"]:
        return pad((self.inputs(cache) @ self.coefficients).permute(1, 2, 0), (0, 1))[:, :, None]

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        scores = cache[SCORES][:, :, -1]
        return self.inputs(cache), (scores[..., :2] - scores[..., 2:]).permute(2, 0, 1)


class HandCodedMLP(HandCoded):
    """The last MLP's output is a sum of the entries of ρ(a)·ρ(b)."""

    @property
    def activation(self) -> str:
        return self.model.places.mlp_out

    @property
    def replaces(self) -> tuple[str, ...]:
        if isinstance(self.model, Transformer):
            return f"{self.model.last}.mlp.", f"{self.model.last}.ln2."
        return "W_x", "W_y", ".W."

    def __call__(self, cache: Cache) -> Float[Tensor, "pair 1 d_model"]:
        return (self.terms.entries(self.terms.products(cache.tokens)) @ self.coefficients)[:, None]

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        return self.terms.entries(self.terms.products(cache.tokens)), cache[self.activation][:, -1]


class HandCodedUnembedding(HandCoded):
    """Reads one amplitude for each term; logit c is those terms at c."""

    replaces = ("unembed.", "W_U")

    @property
    def activation(self) -> str:
        return self.model.places.logits

    def __call__(self, cache: Cache) -> Float[Tensor, "pair 1 p"]:
        return (
            pad(cache[self.model.places.readout], (0, 1), value=1)
            @ self.coefficients
            @ self.terms.of["answer"].T
        )

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        return pad(cache[self.model.places.readout][:, -1], (0, 1), value=1), cache[self.activation][
            :, -1
        ] @ self._to_amplitudes

    @cached_property
    def _to_amplitudes(self) -> Float[Tensor, "p term"]:
        return torch.linalg.pinv(self.terms.of["answer"]).T


class Formula(HandCoded):
    """Every part at once: logit(c) = Σ α·χ(abc⁻¹)/χ(1), which for waves is Σ α·cos w(a + b − c).

    If an element is set apart, one more α is added to its logit, for the pairs that hold it.
    """

    replaces = (".",)

    @property
    def activation(self) -> str:
        return self.model.places.logits

    def __call__(self, cache: Cache) -> Float[Tensor, "pair p"]:
        weighted = [
            alpha * x for alpha, x in zip(self.coefficients.flatten(), self._of_pairs(cache), strict=True)
        ]
        return torch.cat(weighted, dim=1) @ torch.cat(self._of_answers, dim=1).T

    def equations(self, cache: Cache) -> tuple[Tensor, Tensor]:
        # Over c the characters are orthogonal, so each α is fitted alone, to its own amplitude in the logits.
        logits, terms, targets = cache[self.activation][:, -1], [], []
        for of_pairs, of_answers in zip(self._of_pairs(cache), self._of_answers, strict=True):
            lengths = (of_pairs @ (of_answers.T @ of_answers) * of_pairs).sum(1).sqrt()
            terms.append(lengths)
            targets.append((of_pairs * (logits @ of_answers)).sum(1) / lengths.clamp(min=1e-6))
        return torch.stack(terms)[..., None], torch.stack(targets)[..., None]

    def _of_pairs(self, cache: Cache) -> list[Float[Tensor, "pair entry"]]:
        """χ(abc⁻¹) is the sum of the entries of ρ(a)·ρ(b) times those of ρ(c)."""
        products = [x.flatten(1) / x.shape[1] for x in self.terms.products(cache.tokens)]
        return products + [(~products[0].any(1, keepdim=True)).float()] * self.terms.structure.sets_one_apart

    @cached_property
    def _of_answers(self) -> list[Float[Tensor, "p entry"]]:
        is_apart = self.terms.of["answer"][:, -2:-1]
        entries = [x.flatten(1) for x in self.terms.matrices["answer"]]
        return entries + [is_apart - is_apart.mean()] * self.terms.structure.sets_one_apart


HAND_CODED: dict[Part, type[HandCoded]] = {
    "embedding": HandCodedEmbedding,
    "attention": HandCodedAttention,
    "mlp": HandCodedMLP,
    "unembedding": HandCodedUnembedding,
}
