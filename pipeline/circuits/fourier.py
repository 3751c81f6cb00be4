"""Waves modulo p, at w_k = 2πk/p for k = 1 … ⌊p/2⌋. For even p, the last has a cosine and no sine."""

from collections.abc import Sequence
from functools import cache

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor


def waves(frequencies: Sequence[int], p: int) -> tuple[Float[Tensor, "p k"], Float[Tensor, "p k"]]:
    """cos(w_k x) and sin(w_k x) for x = 0 … p − 1."""
    k = torch.tensor(frequencies, dtype=torch.float64)
    angles = torch.outer(torch.arange(p, dtype=torch.float64), k) * (2 * torch.pi / p)
    return angles.cos(), angles.sin() * (2 * k != p)


@cache
def basis(p: int) -> Float[Tensor, "wave p"]:
    """Orthonormal rows: the constant, cos 1, sin 1, cos 2, sin 2, …"""
    pairs = torch.stack(waves(range(1, p // 2 + 1), p), dim=2).flatten(1)
    rows = torch.cat([torch.ones(p, 1), pairs], dim=1).T[:p]
    return rows / rows.norm(dim=1, keepdim=True)


def frequency_of_waves(p: int) -> Int[Tensor, " wave"]:
    return (torch.arange(p) + 1) // 2


def at_frequencies(frequencies: Sequence[int], p: int) -> Bool[Tensor, " wave"]:
    """Which rows of the basis have these frequencies. Frequency 0 is the constant."""
    return torch.isin(frequency_of_waves(p), torch.tensor(frequencies, dtype=torch.int64))


def keep(signal: Float[Tensor, "p n"], frequencies: Sequence[int]) -> Float[Tensor, "p n"]:
    rows = basis(len(signal))[at_frequencies(frequencies, len(signal))]
    return rows.T @ (rows @ signal.double())


def sum_by_frequency(per_wave: Float[Tensor, "wave *rest"]) -> Float[Tensor, "frequency *rest"]:
    """Add each cosine's entry to its sine's, and drop the constant's."""
    p = len(per_wave)
    totals = per_wave.new_zeros(p // 2 + 1, *per_wave.shape[1:])
    return totals.index_add(0, frequency_of_waves(p), per_wave)[1:]


def energy_shares(signal: Float[Tensor, "p n"]) -> Float[Tensor, " frequency"]:
    """Each frequency's share of the non-constant energy."""
    energy = sum_by_frequency((basis(len(signal)) @ signal.double()).square().sum(1))
    return (energy / energy.sum()).nan_to_num()


def strong_frequencies(signal: Float[Tensor, "p n"], *, min_share: float) -> list[int]:
    return [k for k, share in enumerate(energy_shares(signal).tolist(), start=1) if share > min_share]


def transform_2d(grids: Float[Tensor, "*batch p p"]) -> Float[Tensor, "*batch wave wave"]:
    rows = basis(grids.shape[-1]).to(grids.dtype)
    return rows @ grids @ rows.T


def gini(values: Float[Tensor, " n"]) -> float:
    """0 when all values are equal, and near 1 when one of them holds everything."""
    return ((values[:, None] - values).abs().mean() / (2 * values.mean())).item()
