"""Swap parts for their hand-coded twins, and measure each hybrid against the original."""

import time
from collections.abc import Sequence
from dataclasses import replace

import torch

from ..modular.checkpoints import Checkpoint
from ..modular.transformer import Transformer
from .grid import Grid, Logits
from .results import Circuit, Hybrid, HybridComparison
from .settings import PARTS, Hybrids, Part
from .twins import TWINS, FormulaTwin, Twin

Seconds = dict[str, float]


def compare_hybrids(
    checkpoint: Checkpoint, circuit: Circuit | None, settings: Hybrids, *, control_seed: int
) -> tuple[HybridComparison, Seconds]:
    """Each single swap, each chosen combination, and everything; and how long each takes on all pairs."""
    model, grid = checkpoint.model, Grid(checkpoint.model, checkpoint.is_training)
    if circuit is None:
        return HybridComparison(_learned_numbers(model, []), [], {}), {}
    tokens = grid.tokens if grid.is_training is None else grid.tokens[grid.is_training]
    key, own = circuit.key_frequencies, circuit.embedding_frequencies
    # Before the MLP the network also uses harmonics, and some pairs go wrong without them.
    twins = {
        part: kind.fit(model, tokens, own if part in ("embedding", "attention") else key)
        for part, kind in TWINS.items()
    }
    formula = FormulaTwin.fit(model, tokens, key)
    wrong = wrong_frequencies(circuit, grid.p, control_seed)

    grid.logits, original_seconds = _timed_run(grid, [])
    hybrids, seconds = [], {"original": original_seconds}
    wanted = [*([part] for part in PARTS), *settings.combinations, PARTS]
    for parts in dict.fromkeys(tuple(part for part in PARTS if part in chosen) for chosen in wanted):
        hybrid, taken = _measure(
            grid, parts, [formula] if parts == PARTS else [twins[x] for x in parts], wrong
        )
        hybrids.append(hybrid)
        seconds[hybrid.name] = taken
    amplitudes = dict(zip(key, formula.coefficients.flatten().tolist(), strict=True))
    return HybridComparison(_learned_numbers(model, []), hybrids, amplitudes), seconds


def wrong_frequencies(circuit: Circuit, p: int, seed: int) -> dict[int, int]:
    """Another frequency for each one. The key ones get frequencies that the network uses least."""
    key, own = circuit.key_frequencies, circuit.embedding_frequencies
    shuffled = (torch.randperm(p // 2, generator=torch.Generator().manual_seed(seed)) + 1).tolist()
    order = sorted(shuffled, key=lambda k: 0 if k in key else 2 if k in own else 1)
    return dict(zip(order, order[len(key) :] + order[: len(key)], strict=True))


def _measure(
    grid: Grid, parts: Sequence[Part], twins: Sequence[Twin], wrong: dict[int, int]
) -> tuple[Hybrid, float]:
    # The coefficients stay as fitted: refitting would set them to zero, and break anything.
    detuned, _ = _timed_run(grid, [replace(x, frequencies=[wrong[k] for k in x.frequencies]) for x in twins])
    logits, seconds = _timed_run(grid, twins)
    scale = (grid.energy(grid.logits.__getitem__) / grid.energy(logits.__getitem__)) ** 0.5
    hybrid = Hybrid(
        parts=list(parts),
        score=grid.score(logits),
        loss_at_original_norm=grid.score(logits * scale).loss,
        variance_explained=grid.variance_explained(logits.__getitem__),
        learned_numbers=_learned_numbers(grid.model, twins),
        fitted_numbers=sum(twin.coefficients.numel() for twin in twins),
        wrong_frequencies=grid.score(detuned),
        wrong_variance_explained=grid.variance_explained(detuned.__getitem__),
    )
    return hybrid, seconds


def _timed_run(grid: Grid, twins: Sequence[Twin]) -> tuple[Logits, float]:
    start = time.perf_counter()
    logits = grid.run({twin.activation: twin for twin in twins})
    return logits, time.perf_counter() - start


def _learned_numbers(model: Transformer, twins: Sequence[Twin]) -> int:
    """How many of the network's own numbers are still in use. A bias that is all zeros was never learned."""
    gone = [piece for twin in twins for piece in twin.replaces]
    left = (x for name, x in model.named_parameters() if x.any() and not any(piece in name for piece in gone))
    keeps_equals = any(twin.activation == "embedding" for twin in twins)
    return sum(x.numel() for x in left) + keeps_equals * model.shape.d_model
