"""What a transformer is to learn: a table of answers, the pairs that have one, and a basis to study it in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from ..base.errors import GlassnetError, suggestion


@dataclass(frozen=True, eq=False)
class Basis:
    """Orthonormal functions of one element, grouped by frequency. Frequency 0 is the constant alone."""

    rows: Float[np.ndarray, "wave p"]
    frequency_of_rows: Int[np.ndarray, " wave"]

    @property
    def frequencies(self) -> range:
        return range(1, self.frequency_of_rows.max() + 1)


def waves(frequencies: Sequence[int], p: int) -> Float[np.ndarray, "2 p frequency"]:
    """cos(w_k x) and sin(w_k x) for x = 0 … p − 1, with w_k = 2πk/p."""
    k = np.array(frequencies, np.float64)
    angles = np.outer(np.arange(p), k) * (2 * np.pi / p)
    return np.stack([np.cos(angles), np.sin(angles) * (2 * k != p)])


def cyclic_basis(p: int) -> Basis:
    """The constant, cos 1, sin 1, cos 2, … up to ⌊p/2⌋. For even p, the last has a cosine and no sine."""
    rows = np.vstack([np.ones(p), waves(range(1, p // 2 + 1), p).transpose(2, 0, 1).reshape(-1, p)])[:p]
    return Basis(rows / np.linalg.norm(rows, axis=1, keepdims=True), (np.arange(p) + 1) // 2)


def all_pairs(p: int) -> Int[np.ndarray, "pair 3"]:
    """The tokens `a b =` of every pair, with (a, b) in row a·p + b. Token p is `=`."""
    return np.column_stack([*np.divmod(np.arange(p * p), p), np.full(p * p, p)])


@dataclass(frozen=True, eq=False)
class Operation:
    formula: str  # as a report writes it
    answers: Int[np.ndarray, "a b"]
    is_valid: Bool[np.ndarray, "a b"]  # false where there is no answer, as in a division by zero
    basis: Basis

    @cached_property
    def tokens(self) -> Int[np.ndarray, "pair 3"]:
        """Of the valid pairs, which are the only ones that are trained on or scored."""
        return all_pairs(len(self.answers))[self.is_valid.ravel()]

    @cached_property
    def labels(self) -> Int[np.ndarray, " pair"]:
        return self.answers[self.is_valid]


def _addition(p: int) -> Operation:
    a, b = np.indices((p, p))
    return Operation(f"(a + b) mod {p}", (a + b) % p, np.full((p, p), True), cyclic_basis(p))


# By the value of the setting `operation`. Each takes the modulus.
OPERATIONS: dict[str, Callable[[int], Operation]] = {"add": _addition}


@cache
def operation_named(name: str, modulus: int) -> Operation:
    if name not in OPERATIONS:
        raise GlassnetError(f'no operation "{name}"; {suggestion(name, OPERATIONS)}')
    return OPERATIONS[name](modulus)
