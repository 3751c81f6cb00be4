"""Swap parts for hand-coded ones, and measure each hybrid against the original."""

import time
from collections.abc import Sequence
from dataclasses import replace

import torch
from jaxtyping import Int
from torch import Tensor

from ..modular.checkpoints import Checkpoint
from ..modular.hooks import Cache
from ..modular.transformer import Transformer
from .hand_coded import HAND_CODED, Formula, HandCoded, HandCodedEmbedding
from .pairs import Logits, Pairs
from .results import Circuit, Hybrid, HybridComparison
from .settings import PARTS, Hybrids, Part


def compare_hybrids(
    checkpoint: Checkpoint, circuit: Circuit | None, settings: Hybrids, *, control_seed: int
) -> tuple[HybridComparison, dict[str, float]]:
    """Each single swap, each chosen combination, and everything; and how long each takes on all pairs."""
    model, pairs = checkpoint.model, Pairs(checkpoint)
    if circuit is None or checkpoint.operation != "add":
        return HybridComparison(_learned_numbers(model, []), [], {}), {}
    tokens = pairs.tokens if pairs.is_training is None else pairs.tokens[pairs.is_training]
    key, own = circuit.key_frequencies, circuit.embedding_frequencies
    # Before the MLP the network also uses harmonics, and some pairs go wrong without them.
    swaps = {
        part: kind.fit(model, tokens, own if part in ("embedding", "attention") else key)
        for part, kind in HAND_CODED.items()
    }
    formula = Formula.fit(model, tokens, key)
    wrong = wrong_frequencies(circuit, pairs.p, control_seed)

    pairs.logits, original_seconds = _timed_run(pairs, [])
    hybrids, seconds = [], {"original": original_seconds}
    wanted = [*([part] for part in PARTS), *settings.combinations, PARTS]
    for parts in dict.fromkeys(tuple(part for part in PARTS if part in chosen) for chosen in wanted):
        hybrid, taken = _measure(
            pairs, parts, [formula] if parts == PARTS else [swaps[x] for x in parts], wrong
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
    pairs: Pairs, parts: Sequence[Part], swaps: Sequence[HandCoded], wrong: dict[int, int]
) -> tuple[Hybrid, float]:
    # The coefficients stay as fitted: refitting would set them to zero, and break anything.
    detuned, _ = _timed_run(pairs, [replace(x, frequencies=[wrong[k] for k in x.frequencies]) for x in swaps])
    logits, seconds = _timed_run(pairs, swaps)
    scale = (pairs.energy(pairs.logits.__getitem__) / pairs.energy(logits.__getitem__)) ** 0.5
    hybrid = Hybrid(
        parts=list(parts),
        score=pairs.score(logits),
        loss_at_original_norm=pairs.score(logits * scale).loss,
        variance_explained=pairs.variance_explained(logits.__getitem__),
        learned_numbers=_learned_numbers(pairs.model, swaps),
        fitted_numbers=sum(swap.coefficients.numel() for swap in swaps),
        wrong_frequencies=pairs.score(detuned),
        wrong_variance_explained=pairs.variance_explained(detuned.__getitem__),
    )
    return hybrid, seconds


def _timed_run(pairs: Pairs, swaps: Sequence[HandCoded]) -> tuple[Logits, float]:
    start = time.perf_counter()
    logits = pairs.gather(lambda rows: _run(pairs.model, swaps, pairs.tokens[rows]))
    return logits, time.perf_counter() - start


def _run(model: Transformer, swaps: Sequence[HandCoded], tokens: Int[Tensor, "pair 3"]) -> Logits:
    match swaps:
        case [Formula() as formula]:
            return formula(Cache(tokens))
    return model.run_with_cache(tokens, replace={swap.activation: swap for swap in swaps})[0]


def _learned_numbers(model: Transformer, swaps: Sequence[HandCoded]) -> int:
    """How many of the network's own numbers are still in use. A bias that is all zeros was never learned."""
    gone = [piece for swap in swaps for piece in swap.replaces]
    left = (x for name, x in model.named_parameters() if x.any() and not any(piece in name for piece in gone))
    keeps_equals = any(isinstance(swap, HandCodedEmbedding) for swap in swaps)
    return sum(x.numel() for x in left) + keeps_equals * model.shape.d_model
