"""Signals over a group, taken apart by its representations. For a cyclic group, number k is frequency k."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from .representations import Group


class Fourier:
    """An orthonormal basis made of the representations' entries: for a cyclic group 1, cos 1, sin 1, cos 2, …

    Signals are in the group's order, or in that of `elements`. A token set apart counts with the constant.
    """

    def __init__(self, group: Group, elements: Int[np.ndarray, " token"] | None = None) -> None:
        blocks = [_orthonormal(x.entries) for x in group.representations]
        self.representations = range(1, len(blocks))
        owners = torch.arange(len(blocks)).repeat_interleave(torch.tensor([len(x) for x in blocks]))
        self.rows, self.owners = torch.from_numpy(np.vstack(blocks)), owners
        if elements is not None:
            self.rows = torch.block_diag(self.rows, torch.ones(1, 1))[: len(elements), elements]
            self.owners = torch.cat([owners, owners[:1]])[: len(elements)]

    def rows_of(self, representations: Sequence[int]) -> Bool[Tensor, " row"]:
        return torch.isin(self.owners, torch.tensor(representations, dtype=torch.int64))

    def transform(self, signal: Float[Tensor, "p n"]) -> Float[Tensor, "row n"]:
        return self.rows @ signal.double()

    def transform_2d(self, grids: Float[Tensor, "*batch p p"]) -> Float[Tensor, "*batch row row"]:
        rows = self.rows.to(grids.dtype)
        return rows @ grids @ rows.T

    def keep(self, signal: Float[Tensor, "p n"], representations: Sequence[int]) -> Float[Tensor, "p n"]:
        rows = self.rows[self.rows_of(representations)]
        return rows.T @ (rows @ signal.double())

    def sum_by_owner(self, per_row: Float[Tensor, "row *rest"]) -> Float[Tensor, "representation *rest"]:
        """Without the constant."""
        totals = per_row.new_zeros(len(self.representations) + 1, *per_row.shape[1:])
        return totals.index_add(0, self.owners, per_row)[1:]

    def energy_shares(self, signal: Float[Tensor, "p n"]) -> Float[Tensor, " representation"]:
        """Each representation's share of the non-constant energy."""
        energy = self.sum_by_owner(self.transform(signal).square().sum(1))
        return (energy / energy.sum()).nan_to_num()


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    basis, triangle = np.linalg.qr(columns)
    return (basis * np.sign(triangle.diagonal())).T


def above(values: Float[np.ndarray, " representation"], threshold: float) -> list[int]:
    """The numbers of those representations, which count from 1."""
    return (np.flatnonzero(values > threshold) + 1).tolist()


def gini(values: Float[Tensor, " n"]) -> float:
    """0 when all values are equal, and near 1 when one of them holds everything."""
    return ((values[:, None] - values).abs().mean() / (2 * values.mean())).item()
