"""Causal scrubbing: a hypothesis is right if swapping all that it calls irrelevant does no harm.

The circuit's hypothesis is that the neurons of a key representation ρ matter only through ρ(ab), and that
neither the other neurons nor the stream that goes around the MLP matter at all.
"""

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from .causal import NeuronGroups, name_of_neurons
from .pairs import Pairs
from .results import SCRUBBED_PAIRS, Score, Scrub, Scrubbing

AROUND = "around"

Donors = Int[Tensor, " pair"]


def scrub(pairs: Pairs, groups: NeuronGroups, seed: int) -> Scrubbing:
    pairs, random = pairs.drawn(SCRUBBED_PAIRS, seed), np.random.default_rng(seed)
    places = pairs.model.places
    own = {name: pairs.read(name, pairs.tokens) for name in (places.neurons, places.around_mlp) if name}

    def score(donors: dict[int | str | None, Donors]) -> Score:
        swapped = own | {places.neurons: own[places.neurons].clone()}
        for k, members in groups.items():
            if k in donors:
                swapped[places.neurons][..., members] = own[places.neurons][..., members][donors[k]]
        if places.around_mlp and AROUND in donors:
            swapped[places.around_mlp] = own[places.around_mlp][donors[AROUND]]
        return pairs.score(lambda rows: pairs.logits_given(rows, {x: y[rows] for x, y in swapped.items()}))

    names: dict[int | str | None, str] = {k: name_of_neurons(pairs, k) for k in groups}
    names |= {AROUND: "stream around the MLP"} if places.around_mlp else {}
    classes = {k: _classes(pairs, k) if isinstance(k, int) else np.zeros(len(pairs), int) for k in names}
    alike = {k: equivalent_donors(x, random) for k, x in classes.items()}
    unlike = {k: different_donors(x, random) for k, x in classes.items() if np.ptp(x)}
    parts = [
        Scrub(name, score({k: alike[k]}), score({k: unlike[k]}) if k in unlike else None)
        for k, name in names.items()
    ]
    return Scrubbing(score({}), parts, Scrub("everything at once", score(alike), score(alike | unlike)))


def _classes(pairs: Pairs, k: int) -> Int[np.ndarray, " pair"]:
    """The same number for pairs whose answers have the same matrix in that representation."""
    entries = pairs.structure.group.representations[k].entries
    by_element = np.unique(entries.round(5) + 0.0, axis=0, return_inverse=True)[1]
    return np.append(by_element, len(entries))[pairs.structure.elements("answer")][pairs.labels]


def equivalent_donors(classes: Int[np.ndarray, " pair"], random: np.random.Generator) -> Donors:
    """Another pair of the same class, unless it is alone in it."""
    order, first, size = _by_class(classes)
    step = random.integers(1, size.clip(2))
    return torch.from_numpy(order[first + (order.argsort() - first + step) % size])


def different_donors(classes: Int[np.ndarray, " pair"], random: np.random.Generator) -> Donors:
    order, first, size = _by_class(classes)
    return torch.from_numpy(order[(first + random.integers(size, len(classes))) % len(classes)])


def _by_class(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs in order of class; and for each pair, where its class starts in that order, and its size."""
    sizes = np.bincount(classes)
    return classes.argsort(kind="stable"), (sizes.cumsum() - sizes)[classes], sizes[classes]
