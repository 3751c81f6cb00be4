"""Decide whether a model computes with a few representations, and gather the evidence if it does."""

import numpy as np
import torch

from ..base.errors import GlassnetError
from ..modular.checkpoints import Checkpoint
from .ablations import Components, ablate
from .anatomy import circle, describe, in_group_order
from .autoencoder import compare_dictionaries
from .causal import check_causes, neuron_groups
from .fourier import Fourier, above
from .pairs import Pairs
from .probes import probe
from .results import Anatomy, Circuit, Dissection, GroupFacts, Similarity, Subject
from .routes import measure_route
from .scrubbing import scrub
from .settings import Analysis
from .verdicts import generalizes, verdict_without_circuit

# Below this share of the logits' variance, the key representations are not what the model mainly computes.
# Characters hold less than waves do: from 34% in published models that they alone answer rightly.
CIRCUIT_VARIANCE = {"waves": 0.5, "characters": 0.25}
LIKE_LOOKUP = 0.9  # the squared cosine between a model's similarities and a lookup table's
LARGEST = 1e12  # sums of the squares of larger numbers overflow float32


def dissect(checkpoint: Checkpoint, settings: Analysis) -> Dissection:
    pairs, generator = Pairs.of(checkpoint), torch.Generator().manual_seed(settings.control_seed)
    _check_in_range(pairs.sample)
    original, anatomy = pairs.own.score, describe(pairs, generator)
    knows_operation = "operation" not in checkpoint.unrecorded
    key = find_key(pairs, settings)
    circuit = _circuit(pairs, key, anatomy, settings, generator) if key else None
    verdict = (
        "circuit"
        if circuit
        else verdict_without_circuit(pairs, original, anatomy, knows_operation=knows_operation)
    )
    return Dissection(_subject(checkpoint), _group_facts(pairs), verdict, original, anatomy, circuit)


def find_key(pairs: Pairs, settings: Analysis) -> list[int]:
    """The key representations, or none if the model has no circuit."""
    if not (pairs.has_group and generalizes(pairs, pairs.own.score)):
        return []
    group, shape, components = pairs.structure.group, pairs.model.shape, Components(pairs)
    similarities, (*_, W_L) = components.similarities, in_group_order(pairs).values()
    # The thesis's rule, for its kind of model. The embedding would name too many, as it also holds harmonics.
    if group.is_cyclic and (shape.architecture, shape.layers) == ("transformer", 1):
        key = above(Fourier(group).energy_shares(W_L).numpy(), settings.key_share)
    else:
        key = above(similarities, settings.key_similarity)
    enough = CIRCUIT_VARIANCE["waves" if group.is_cyclic else "characters"]
    is_sparse = len(key) < len(similarities) or _prefers_some(pairs, similarities)
    return key if is_sparse and components.variance_explained(key) > enough else []


def _circuit(
    pairs: Pairs, key: list[int], anatomy: Anatomy, settings: Analysis, generator: torch.Generator
) -> Circuit:
    group, components, seed = pairs.structure.group, Components(pairs), settings.control_seed
    neurons = neuron_groups(key, torch.from_numpy(anatomy.neuron_shares))
    embeddings = [
        anatomy.shares[name] for name, (side, _) in pairs.model.element_weights().items() if side != "answer"
    ]
    return Circuit(
        key=key,
        in_embedding=sorted({*key, *above(np.max(embeddings, axis=0), settings.embedding_share)}),
        representations=[
            Similarity(x.name, x.dimension, value)
            for x, value in zip(group.representations[1:], components.similarities.tolist(), strict=True)
        ],
        variance_explained=components.variance_explained(key),
        ablations=ablate(components, key, settings.random_draws, generator),
        causal=check_causes(components, key, neurons, generator),
        route=measure_route(pairs, generator) if group.is_cyclic else None,
        circles={k: circle(pairs, k) for k in key if group.is_cyclic},
        probes=probe(pairs, seed) if settings.probes else None,
        scrubbing=scrub(pairs, neurons, seed) if settings.scrubbing else None,
        dictionaries=compare_dictionaries(pairs, settings) if settings.autoencoder else None,
    )


def _prefers_some(pairs: Pairs, similarities: np.ndarray) -> bool:
    """A small group has so few representations that a circuit may touch them all.

    A lookup table does too, but with similarities in proportion to the square roots of their sizes.
    """
    sizes = np.array([x.dimension * x.columns for x in pairs.structure.group.representations[1:]])
    return bool((similarities @ sizes**0.5) ** 2 < LIKE_LOOKUP * (similarities**2).sum() * sizes.sum())


def _check_in_range(pairs: Pairs) -> None:
    numbers = (pairs.logits(slice(None)), *pairs.model.parameters())
    if not all(each.min() > -LARGEST and each.max() < LARGEST for each in numbers):  # also false for NaN
        raise GlassnetError(
            f"the model's weights or logits overflow, or pass {LARGEST:g}, so its training diverged; "
            "use an earlier checkpoint"
        )


def _subject(checkpoint: Checkpoint) -> Subject:
    return Subject(
        checkpoint.operation,
        checkpoint.model.shape,
        checkpoint.layout,
        checkpoint.unrecorded,
        checkpoint.tried,
    )


def _group_facts(pairs: Pairs) -> GroupFacts | None:
    structure, group = pairs.structure, pairs.structure.group
    if not pairs.has_group:
        return None
    in_order = [
        side for side, tokens in structure.tokens.items() if np.array_equal(tokens, np.arange(pairs.p))
    ]
    names = [x.name for x in group.representations[1:]]
    return GroupFacts(group.name, len(group), group.is_cyclic, group.commutes, list(in_order), names)
