"""Decide whether a model has a Fourier circuit, and gather the evidence if it does."""

import torch

from ..errors import GlassnetError
from ..modular.checkpoints import Checkpoint
from ..modular.history import GROKKED_ACCURACY
from . import fourier
from .ablations import ablate, mean_by_sum, restricted
from .anatomy import describe
from .causal import check_causes
from .grid import Grid
from .results import Circuit, Findings, Score, Verdict
from .settings import Analysis

# Below this share of the logits' variance, the key frequencies are not what the model mainly computes.
CIRCUIT_VARIANCE = 0.5
LARGEST = 1e12  # sums of the squares of larger numbers overflow float32


def analyze(checkpoint: Checkpoint, settings: Analysis) -> Findings:
    model, grid = checkpoint.model, Grid(checkpoint.model, checkpoint.is_training)
    _check_in_range(grid)
    generator = torch.Generator().manual_seed(settings.control_seed)
    original, anatomy = grid.score(grid.logits), describe(grid, generator)
    # The embedding also carries harmonics that never reach the logits, so it would name too many.
    key = fourier.strong_frequencies(model.W_L.T, min_share=settings.key_share)
    by_sum = mean_by_sum(grid, grid.logits)
    verdict = _verdict(grid, original, key, restricted(by_sum, key))
    circuit = None
    if verdict == "circuit":
        own = fourier.strong_frequencies(model.embed.W_E[:-1], min_share=settings.embedding_share)
        circuit = Circuit(
            key_frequencies=key,
            embedding_frequencies=sorted({*own, *key}),
            ablations=ablate(grid, by_sum, key, settings.random_draws, generator),
            causal=check_causes(grid, by_sum, key, torch.from_numpy(anatomy.neuron_shares), generator),
        )
    return Findings(
        grid.p, checkpoint.layout, model.activation, checkpoint.tried, verdict, original, anatomy, circuit
    )


def _check_in_range(grid: Grid) -> None:
    numbers = (grid.logits, *grid.model.parameters())
    if not all(each.min() > -LARGEST and each.max() < LARGEST for each in numbers):  # also false for NaN
        raise GlassnetError(
            f"the model's weights or logits overflow, or pass {LARGEST:g}, so its training diverged; "
            "use an earlier checkpoint"
        )


def _verdict(grid: Grid, original: Score, key: list[int], restricted_logits: torch.Tensor) -> Verdict:
    # A low restricted loss is no evidence: it averages over pairs of equal sum, which lets a model that has
    # memorized some of them answer them all.
    chance = 1 / grid.p
    if original.accuracy < chance + 4 * chance**1.5:  # four standard errors of guessing on p² pairs
        return "untrained"
    held_out = original.accuracy if original.test_accuracy is None else original.test_accuracy
    if held_out <= GROKKED_ACCURACY:
        return "memorizing"
    explained = grid.variance_explained(lambda rows: restricted_logits[grid.labels[rows]])
    return "circuit" if 0 < len(key) < grid.p // 2 and explained > CIRCUIT_VARIANCE else "no sparse circuit"
