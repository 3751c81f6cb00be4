"""The irreducible real representations of a group, from its multiplication table alone.

A complex representation and its conjugate count as one real one. Those of a cyclic group are its waves.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from ..modular.groups import Table, group_table, order_of

EQUAL = 1e-9  # eigenvalues that differ by less than this share of the largest


@dataclass(frozen=True, eq=False)
class Representation:
    name: str
    matrices: Float[np.ndarray, "element d d"]  # orthogonal, with ρ(ab) = ρ(a)·ρ(b)

    @property
    def dimension(self) -> int:
        return self.matrices.shape[1]

    @cached_property
    def character(self) -> Float[np.ndarray, " element"]:
        return np.trace(self.matrices, axis1=1, axis2=2)

    @cached_property
    def columns(self) -> int:
        """How many columns hold independent functions: of a rotation, only the first, cos and sin."""
        return round(self.dimension / np.mean(self.character**2))

    @property
    def entries(self) -> Float[np.ndarray, "element entry"]:
        return self.matrices[:, :, : self.columns].reshape(len(self.matrices), -1)


@dataclass(frozen=True, eq=False)
class Group:
    table: Table  # element 0 is the identity; in a cyclic group, element k is the k-th power of element 1

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def inverses(self) -> Int[np.ndarray, " element"]:
        return self.table.argmin(1)

    @cached_property
    def orders(self) -> Int[np.ndarray, " element"]:
        orders, elements = np.zeros(len(self), int), np.arange(len(self))
        power, exponent = elements, 1
        while not orders.all():
            orders[(power == 0) & (orders == 0)] = exponent
            power, exponent = self.table[power, elements], exponent + 1
        return orders

    @property
    def is_cyclic(self) -> bool:
        return bool(self.orders.max() == len(self))

    @property
    def commutes(self) -> bool:
        return np.array_equal(self.table, self.table.T)

    @cached_property
    def name(self) -> str:
        """No other group has as many elements of each order as one of the named groups has."""
        n = len(self)
        if self.is_cyclic:
            return f"C{n}"
        for family, size in *((family, size) for family in "SA" for size in range(3, 7)), ("D", n // 2):
            if order_of(family, size) == n and Counter(Group(group_table(family, size)).orders) == Counter(
                self.orders
            ):
                return f"{family}{size}"
        return f"a group of {n} elements"

    @cached_property
    def representations(self) -> list[Representation]:
        """The trivial one, and then by frequency, or else by dimension."""
        if self.is_cyclic:
            return [
                Representation(f"frequency {k}", rotations(k, len(self))) for k in range(len(self) // 2 + 1)
            ]
        found = [Representation("", matrices) for matrices in self._irreducible()]
        by_order = np.argsort(self.orders, kind="stable")
        found.sort(key=lambda x: (x.dimension, *-x.character[by_order].round(6)))
        return [Representation(name, x.matrices) for name, x in zip(self._names(found), found, strict=True)]

    def _irreducible(self) -> Iterator[np.ndarray]:
        """Functions on the group split into one block for each representation, and a block into its copies.

        A convolution commutes with the group's action, so its eigenspaces are representations. If it is
        random, they are as small as its kind allows: blocks for a class function, or else single copies.
        """
        random, table, inverses = np.random.default_rng(0), self.table, self.inverses
        classes = table[table, inverses[:, None]].min(0)  # each element's smallest conjugate
        by_class, by_element = (
            (f + f[inverses])[table[inverses]]
            for f in (random.normal(size=len(self))[classes], random.normal(size=len(self)))
        )
        for block in _eigenspaces(by_class):
            copy = block @ _eigenspaces(block.T @ by_element @ block)[0]
            yield np.stack([copy[row].T @ copy for row in table])

    def _names(self, found: list[Representation]) -> list[str]:
        """`5d-2` is the second of five dimensions. A customary name is used where it points to only one."""
        sizes = [x.dimension for x in found]
        names = [
            f"{d}d" + f"-{sizes[:i].count(d) + (d > 1)}" * (sizes.count(d) > 1) for i, d in enumerate(sizes)
        ]
        has_sign = sizes.count(1) == 2 and self.name[0] in "SD"
        names[: 1 + has_sign] = ["trivial", "sign"][: 1 + has_sign]
        if self.name[0] in "SA":
            # The standard character is one less than the number of points that a permutation leaves alone.
            standard = [
                x for x in found if x.dimension == int(self.name[1:]) - 1 and x.character.min() > -1.5
            ]
            if len(standard) == 1:
                for index, x in enumerate(found):
                    if has_sign and np.allclose(x.character, standard[0].character * found[1].character):
                        names[index] = "standard ⊗ sign"
                names[found.index(standard[0])] = "standard"
        return names


def rotations(k: int, p: int) -> Float[np.ndarray, "p d d"]:
    """By 2πk/p for each step. At no turn and at half a turn, the cosine alone is the representation."""
    angles = np.arange(p) * k * (2 * np.pi / p)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.array([[cos, -sin], [sin, cos]] if 2 * k % p else [[cos]]).transpose(2, 0, 1)


def _eigenspaces(matrix: np.ndarray) -> list[np.ndarray]:
    values, vectors = np.linalg.eigh(matrix)
    return np.split(vectors, np.flatnonzero(np.diff(values) > EQUAL * abs(values).max()) + 1, axis=1)
