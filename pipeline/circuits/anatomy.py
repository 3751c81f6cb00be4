"""How attention, the weights and the neurons lie in the representations, each beside a random control.

Elements stand in the group's order here, so multiplication shows its waves in the discrete logarithms.
"""

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ..modular.transformer import Transformer
from .fourier import Fourier
from .pairs import Pairs
from .results import Anatomy, HeadFit, Spectrum

SHOWN_NEURONS = 4
MAIN_ENERGY = 0.95
LIVE = 0.01  # of the strongest neuron's effect; weight decay leaves others faint, but not at zero


def in_group_order(pairs: Pairs) -> dict[str, Float[Tensor, "element n"]]:
    """The weights that have a row for each element: an embedding first, and the map to the logits last."""
    return {
        name: x[pairs.structure.tokens[side]] for name, (side, x) in pairs.model.element_weights().items()
    }


def describe(pairs: Pairs, generator: torch.Generator) -> Anatomy:
    model, group, weights = pairs.model, pairs.structure.group, in_group_order(pairs)
    p, fourier, (W_E, *_, W_L) = len(group), Fourier(group), weights.values()
    grid, attention = pairs.grid, torch.empty(0, p, p)
    if isinstance(model, Transformer) and model.shape.attention_rate > 0:
        attention = pairs.read(f"{model.last}.attn.hook_pattern", grid)[:, :, -1, 0].T.unflatten(1, (p, p))
    neurons = pairs.read(model.places.neurons, grid)[:, -1].T.unflatten(1, (p, p))
    shares = torch.cat([variance_shares(fourier, some) for some in neurons.split(grids_at_once(p))], dim=1)
    best, effects = shares.amax(0), neurons.std((1, 2)) * W_L.std(0)
    # The median among the neurons that vary, so that the picture is not chosen for its looks.
    typical = int(best.where(best > 0, torch.nan).nanmedian(0).indices)
    return Anatomy(
        attention=attention.numpy(),
        head_fits=[fit_head(pattern) for pattern in attention if group.is_cyclic],
        first_neurons=neurons[:SHOWN_NEURONS].clone().numpy(),
        embedding=spectrum(W_E),
        random_matrix=spectrum(torch.randn(W_E.shape, generator=generator) * W_E.std()),
        embedding_waves=fourier.transform(W_E).float().numpy(),
        shares={name: fourier.energy_shares(x).numpy() for name, x in weights.items()},
        W_L=spectrum(W_L - W_L.mean(0)),
        neuron_shares=shares.numpy(),
        is_live=(effects > LIVE * effects.max()).numpy(),
        typical_neuron=typical,
        neuron_transform=fourier.transform_2d(neurons[typical]).numpy(),
        noise_transform=fourier.transform_2d(torch.randn(p, p, generator=generator)).numpy(),
    )


def circle(pairs: Pairs, k: int) -> Float[np.ndarray, "element 2"]:
    """The embeddings, projected on the plane that holds their cosine and their sine of frequency k."""
    W_E, *_ = in_group_order(pairs).values()
    centred = (W_E - W_E.mean(0)).double().numpy()
    plane, triangle = np.linalg.qr(centred.T @ pairs.structure.group.representations[k].entries)
    points = centred @ plane * np.sign(triangle.diagonal())
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))  # half a turn has no sine


def spectrum(matrix: Float[Tensor, "p n"]) -> Spectrum:
    components, values, _ = torch.linalg.svd(matrix, full_matrices=False)
    energy = values.square().cumsum(0)
    return Spectrum(values.numpy(), components.numpy(), int((energy < MAIN_ENERGY * energy[-1]).sum()) + 1)


def grids_at_once(p: int) -> int:
    return max(1, 2**19 // p**2)


def variance_shares(
    fourier: Fourier, grids: Float[Tensor, "neuron p p"]
) -> Float[Tensor, "representation neuron"]:
    """Each neuron's variance in one representation: its entries in a, in b, and their products."""
    centred = grids - grids.mean((1, 2), keepdim=True)
    energy = fourier.transform_2d(centred).square_()  # (neuron, row in a, row in b)
    products = (energy * (fourier.owners[:, None] == fourier.owners)).sum(2)
    own = fourier.sum_by_owner((energy[:, :, 0] + energy[:, 0] + products).T)
    return (own / energy.sum((1, 2))).nan_to_num(0, 0)


def fit_head(to_a: Float[Tensor, "p p"]) -> HeadFit:
    """Least squares for the thesis's equation 5.3, at every frequency; the best one wins."""
    p, offset = len(to_a), to_a.double() - 0.5
    # Over the whole grid, the terms wave(a) − wave(b) are orthogonal, so each is fitted alone.
    by_token = offset.sum(1) - offset.sum(0)
    k = np.arange(1, p // 2 + 1)
    angles = np.outer(np.arange(p), k) * (2 * np.pi / p)
    terms = torch.from_numpy(np.stack([np.cos(angles), np.sin(angles) * (2 * k != p)]))
    overlaps, sizes = by_token @ terms, 2 * p * terms.square().sum(1)
    coefficients = (overlaps / sizes).nan_to_num()
    gain, best = (coefficients * overlaps).sum(0).max(0)
    explained = 1 - (offset.square().sum() - gain) / (offset - offset.mean()).square().sum()
    alpha, beta = coefficients[:, best].tolist()
    return HeadFit(int(best) + 1, alpha, beta, explained.nan_to_num(0, 0, 0).item())
