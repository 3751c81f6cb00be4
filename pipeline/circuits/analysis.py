"""Decide whether a model has a Fourier circuit, and gather the evidence if it does."""

import torch

from ..base.errors import GlassnetError
from ..modular.checkpoints import Checkpoint
from ..modular.history import GROKKED_ACCURACY
from .ablations import ablate, mean_by_answer
from .anatomy import describe
from .causal import check_causes
from .pairs import Pairs
from .results import Circuit, Dissection, Score, Verdict
from .settings import Analysis

# Below this share of the logits' variance, the key frequencies are not what the model mainly computes.
CIRCUIT_VARIANCE = 0.5
LARGEST = 1e12  # sums of the squares of larger numbers overflow float32


def dissect(checkpoint: Checkpoint, settings: Analysis) -> Dissection:
    model, pairs = checkpoint.model, Pairs(checkpoint)
    if model.shape.layers > 1:
        raise GlassnetError(f"the model has {model.shape.layers} layers, and glassnet analyses one")
    _check_in_range(pairs)
    generator = torch.Generator().manual_seed(settings.control_seed)
    original, anatomy = pairs.score(pairs.logits), describe(pairs, generator)
    # The embedding also carries harmonics that never reach the logits, so it would name too many.
    key = pairs.fourier.strong_frequencies(model.W_L.T, min_share=settings.key_share)
    by_answer = mean_by_answer(pairs, pairs.logits)
    verdict = _verdict(pairs, original, key, pairs.fourier.keep(by_answer, [0, *key]))
    circuit = None
    if verdict == "circuit":
        own = pairs.fourier.strong_frequencies(model.embed.W_E[:-1], min_share=settings.embedding_share)
        circuit = Circuit(
            key_frequencies=key,
            embedding_frequencies=sorted({*own, *key}),
            ablations=ablate(pairs, by_answer, key, settings.random_draws, generator),
            causal=check_causes(pairs, by_answer, key, torch.from_numpy(anatomy.neuron_shares), generator),
        )
    return Dissection(
        pairs.p,
        checkpoint.operation,
        checkpoint.layout,
        model.shape.activation,
        checkpoint.tried,
        verdict,
        original,
        anatomy,
        circuit,
    )


def _check_in_range(pairs: Pairs) -> None:
    numbers = (pairs.logits, *pairs.model.parameters())
    if not all(each.min() > -LARGEST and each.max() < LARGEST for each in numbers):  # also false for NaN
        raise GlassnetError(
            f"the model's weights or logits overflow, or pass {LARGEST:g}, so its training diverged; "
            "use an earlier checkpoint"
        )


def _verdict(pairs: Pairs, original: Score, key: list[int], restricted_logits: torch.Tensor) -> Verdict:
    # A low restricted loss is no evidence: it averages over pairs of one answer, which lets a model that has
    # memorized some of them answer them all.
    chance = pairs.labels.bincount().max().item() / len(pairs)
    if original.accuracy < chance + 4 * (chance / len(pairs)) ** 0.5:  # four standard errors of guessing
        return "untrained"
    held_out = original.accuracy if original.test_accuracy is None else original.test_accuracy
    if held_out <= GROKKED_ACCURACY:
        return "memorizing"
    explained = pairs.variance_explained(lambda rows: restricted_logits[pairs.labels[rows]])
    return (
        "circuit"
        if 0 < len(key) < len(pairs.fourier.frequencies) and explained > CIRCUIT_VARIANCE
        else "no sparse circuit"
    )
