"""Signals over an operation's elements, taken apart by the frequencies of its basis."""

from collections.abc import Sequence

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from ..modular.operations import Basis


class Fourier:
    def __init__(self, basis: Basis) -> None:
        self.rows, self.frequency_of_rows = map(torch.from_numpy, (basis.rows, basis.frequency_of_rows))
        self.frequencies = basis.frequencies

    def rows_at(self, frequencies: Sequence[int]) -> Bool[Tensor, " wave"]:
        return torch.isin(self.frequency_of_rows, torch.tensor(frequencies, dtype=torch.int64))

    def transform(self, signal: Float[Tensor, "p n"]) -> Float[Tensor, "wave n"]:
        return self.rows @ signal.double()

    def transform_2d(self, grids: Float[Tensor, "*batch p p"]) -> Float[Tensor, "*batch wave wave"]:
        rows = self.rows.to(grids.dtype)
        return rows @ grids @ rows.T

    def keep(self, signal: Float[Tensor, "p n"], frequencies: Sequence[int]) -> Float[Tensor, "p n"]:
        rows = self.rows[self.rows_at(frequencies)]
        return rows.T @ (rows @ signal.double())

    def sum_by_frequency(self, per_wave: Float[Tensor, "wave *rest"]) -> Float[Tensor, "frequency *rest"]:
        """Without the constant."""
        totals = per_wave.new_zeros(len(self.frequencies) + 1, *per_wave.shape[1:])
        return totals.index_add(0, self.frequency_of_rows, per_wave)[1:]

    def energy_shares(self, signal: Float[Tensor, "p n"]) -> Float[Tensor, " frequency"]:
        """Each frequency's share of the non-constant energy."""
        energy = self.sum_by_frequency(self.transform(signal).square().sum(1))
        return (energy / energy.sum()).nan_to_num()

    def strong_frequencies(self, signal: Float[Tensor, "p n"], *, min_share: float) -> list[int]:
        return [
            k for k, share in enumerate(self.energy_shares(signal).tolist(), start=1) if share > min_share
        ]


def gini(values: Float[Tensor, " n"]) -> float:
    """0 when all values are equal, and near 1 when one of them holds everything."""
    return ((values[:, None] - values).abs().mean() / (2 * values.mean())).item()
