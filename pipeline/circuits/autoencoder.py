"""A sparse autoencoder on the last neurons, and whether its features are purer than they are."""

from collections.abc import Iterable

import torch
from jaxtyping import Float
from torch import Tensor, nn

from .anatomy import LIVE, grids_at_once, in_group_order, variance_shares
from .fourier import Fourier
from .pairs import Pairs
from .results import WELL_EXPLAINED, Dictionaries, Dictionary, Score, Units
from .settings import Analysis

FITTED_PAIRS, BATCH, RATE = 32_768, 256, 3e-3
Neurons = Float[Tensor, "pair neuron"]


class Autoencoder(nn.Module):
    """Each feature writes a direction of unit length, in neurons scaled to a total variance of one."""

    def __init__(self, neurons: Neurons, features: int, generator: torch.Generator) -> None:
        super().__init__()
        self.mean, self.scale = neurons.mean(0), neurons.var(0).sum().sqrt().clamp(min=1e-12)
        directions = nn.functional.normalize(torch.randn(features, neurons.shape[1], generator=generator))
        self.W_enc, self.W_dec = nn.Parameter(directions.clone()), nn.Parameter(directions)
        self.b_enc, self.b_dec = (nn.Parameter(torch.zeros(size)) for size in directions.shape)

    def encode(self, neurons: Neurons, features: slice = slice(None)) -> Float[Tensor, "pair feature"]:
        W_enc = self.W_enc[features] / self.scale
        return torch.addmm(self.b_enc[features] - W_enc @ self.mean, neurons, W_enc.T).relu()

    def decode(self, features: Float[Tensor, "pair feature"]) -> Neurons:
        return (features @ nn.functional.normalize(self.W_dec) + self.b_dec) * self.scale + self.mean


@torch.enable_grad()
def fit_autoencoder(neurons: Neurons, settings: Analysis) -> Autoencoder:
    """By Adam, on the squared error plus an L1 penalty on the features."""
    generator, steps = torch.Generator().manual_seed(settings.control_seed), settings.autoencoder_steps
    autoencoder = Autoencoder(neurons, settings.autoencoder_features, generator)
    optimizer = torch.optim.Adam(autoencoder.parameters(), fused=True)
    for step in range(steps):
        batch = neurons[torch.randint(len(neurons), [BATCH], generator=generator)]
        features = autoencoder.encode(batch)
        error = ((autoencoder.decode(features) - batch) / autoencoder.scale).square().sum()
        optimizer.zero_grad()
        ((error + settings.autoencoder_l1 * features.sum()) / BATCH).backward()
        optimizer.param_groups[0]["lr"] = RATE * min(1, 3 * (1 - step / steps))
        optimizer.step()
    return autoencoder.requires_grad_(False)


def compare_dictionaries(pairs: Pairs, settings: Analysis) -> Dictionaries:
    return Dictionaries(*(_dictionary(x, settings) for x in (pairs, pairs.untrained(settings.control_seed))))


def _dictionary(pairs: Pairs, settings: Analysis) -> Dictionary:
    name, drawn = pairs.model.places.neurons, pairs.drawn(FITTED_PAIRS, settings.control_seed)
    held_out = drawn.only(slice(len(drawn) // 4))
    own, fitted = drawn.read(name, drawn.tokens)[:, -1].tensor_split([len(held_out)])
    autoencoder = fit_autoencoder(fitted, settings)
    rebuilt = autoencoder.decode(autoencoder.encode(own))

    def score(neurons: Neurons) -> Score:
        return held_out.score(lambda rows: held_out.logits_given(rows, {name: neurons[rows, None]}))

    grid, size = pairs.read(name, pairs.grid)[:, -1], grids_at_once(pairs.p)
    features = (autoencoder.encode(grid, slice(i, i + size)) for i in range(0, len(autoencoder.b_enc), size))
    *_, W_L = in_group_order(pairs).values()
    return Dictionary(
        neurons=_units(pairs, grid.split(size, dim=1), W_L),
        features=_units(pairs, features, W_L @ nn.functional.normalize(autoencoder.W_dec).T),
        variance_explained=1 - ((rebuilt - own).square().sum() / (own - own.mean(0)).square().sum()).item(),
        original=score(own),
        reconstructed=score(rebuilt),
        at_mean=score(autoencoder.mean.expand_as(own)),
    )


def _units(
    pairs: Pairs, on_grid: Iterable[Float[Tensor, "pair some"]], to_logits: Float[Tensor, "element unit"]
) -> Units:
    fourier, n = Fourier(pairs.structure.group), len(pairs.structure.group)
    measured = (
        (variance_shares(fourier, x.T.unflatten(1, (n, n))).T, x.std(0), (x > 0).float().mean(0))
        for x in on_grid
    )
    firing, spread, activity = map(torch.cat, zip(*measured, strict=True))
    writing = nn.functional.normalize(fourier.sum_by_owner(fourier.transform(to_logits).square()).T, p=1)
    effects = spread * to_logits.std(0)
    is_live = effects > LIVE * effects.max()
    single = (
        ((shares[is_live] > WELL_EXPLAINED).nonzero()[:, 1] + 1).tolist() for shares in (firing, writing)
    )
    return Units(int(is_live.sum()), activity[is_live].sum().item(), *single)
