"""The periodic structure of attention, the embedding and the neurons, each beside a random control."""

import torch
from jaxtyping import Float
from torch import Tensor

from ..modular.operations import all_pairs, waves
from .fourier import Fourier
from .pairs import NEURONS, PATTERN, Pairs
from .results import Anatomy, HeadFit, Spectrum

SHOWN_NEURONS = 4
MAIN_ENERGY = 0.95


def describe(pairs: Pairs, generator: torch.Generator) -> Anatomy:
    p, W_E, W_L = pairs.p, pairs.model.embed.W_E[:-1], pairs.model.W_L.T
    fourier, grid = pairs.fourier, torch.from_numpy(all_pairs(p))
    attention = pairs.read(PATTERN, grid)[:, :, -1, 0].T.unflatten(1, (p, p))
    neurons = pairs.read(NEURONS, grid)[:, -1].T.unflatten(1, (p, p))
    shares = torch.cat([variance_shares(fourier, some) for some in neurons.split(32)], dim=1)
    best = shares.amax(0)
    # The median among the neurons that vary, so that the picture is not chosen for its looks.
    typical = int(best.where(best > 0, torch.nan).nanmedian(0).indices)
    return Anatomy(
        attention=attention.numpy(),
        head_fits=[fit_head(pattern) for pattern in attention],
        first_neurons=neurons[:SHOWN_NEURONS].clone().numpy(),
        embedding=spectrum(W_E),
        random_matrix=spectrum(torch.randn(W_E.shape, generator=generator) * W_E.std()),
        embedding_waves=fourier.transform(W_E).float().numpy(),
        embedding_shares=fourier.energy_shares(W_E).numpy(),
        W_L_shares=fourier.energy_shares(W_L).numpy(),
        W_L=spectrum(W_L - W_L.mean(0)),
        neuron_shares=shares.numpy(),
        typical_neuron=typical,
        neuron_transform=fourier.transform_2d(neurons[typical]).numpy(),
        noise_transform=fourier.transform_2d(torch.randn(p, p, generator=generator)).numpy(),
    )


def spectrum(matrix: Float[Tensor, "p n"]) -> Spectrum:
    components, values, _ = torch.linalg.svd(matrix, full_matrices=False)
    energy = values.square().cumsum(0)
    return Spectrum(values.numpy(), components.numpy(), int((energy < MAIN_ENERGY * energy[-1]).sum()) + 1)


def variance_shares(
    fourier: Fourier, grids: Float[Tensor, "neuron p p"]
) -> Float[Tensor, "frequency neuron"]:
    """The share of each neuron's variance at one frequency: its waves in a, in b, and their products."""
    centred = grids - grids.mean((1, 2), keepdim=True)
    energy = fourier.transform_2d(centred).square().permute(1, 2, 0)  # (wave in a, wave in b, neuron)
    linear = fourier.sum_by_frequency(energy[:, 0] + energy[0, :])
    products = fourier.sum_by_frequency(fourier.sum_by_frequency(energy).transpose(0, 1)).diagonal().T
    return ((linear + products) / energy.sum((0, 1))).nan_to_num(0, 0)


def fit_head(to_a: Float[Tensor, "p p"]) -> HeadFit:
    """Least squares for the thesis's equation 5.3, at every frequency; the best one wins."""
    p, offset = len(to_a), to_a.double() - 0.5
    # Over the whole grid, the terms wave(a) − wave(b) are orthogonal, so each is fitted alone.
    by_token = offset.sum(1) - offset.sum(0)
    terms = torch.from_numpy(waves(range(1, p // 2 + 1), p))  # (cos and sin, p, frequency)
    overlaps, sizes = by_token @ terms, 2 * p * terms.square().sum(1)
    coefficients = (overlaps / sizes).nan_to_num()
    gain, best = (coefficients * overlaps).sum(0).max(0)
    explained = 1 - (offset.square().sum() - gain) / (offset - offset.mean()).square().sum()
    alpha, beta = coefficients[:, best].tolist()
    return HeadFit(int(best) + 1, alpha, beta, explained.nan_to_num(0, 0, 0).item())
