"""Swap parts for hand-coded ones, and measure each hybrid against the original."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ..modular.checkpoints import Checkpoint
from ..modular.hooks import Cache
from ..modular.pair_model import PairModel
from ..modular.transformer import Transformer
from .hand_coded import HAND_CODED, Formula, HandCoded, HandCodedEmbedding, Terms, fit
from .pairs import Logits, Pairs
from .program import program_of
from .results import Circuit, Hybrid, HybridComparison
from .settings import PARTS, Hybrids, Part


def compare_hybrids(
    checkpoint: Checkpoint, circuit: Circuit | None, settings: Hybrids, *, control_seed: int
) -> tuple[HybridComparison, dict[str, float]]:
    """Each single swap, each chosen combination, and everything; and how long each takes on the sample."""
    model = checkpoint.model
    if circuit is None:
        return HybridComparison(_learned_numbers(model, []), [], None), {}
    pairs = Pairs.of(checkpoint)
    sample, key = pairs.sample, Terms(pairs.structure, circuit.key)
    kinds = {part: kind for part, kind in HAND_CODED.items() if kind.suits(model)}
    blanks = [
        kind(model, replace(key, chosen=circuit.in_embedding) if kind.needs_harmonics else key)
        for kind in kinds.values()
    ]
    *fitted, formula = fit(
        [*blanks, Formula(model, key)],
        sample.tokens if sample.is_training is None else sample.tokens[sample.is_training],
    )
    swaps, wrong = dict(zip(kinds, fitted, strict=True)), wrong_representations(circuit, control_seed)

    hybrids, seconds = [], {"original": _timed(sample, model)[1]}
    wanted = [*([part] for part in PARTS), *settings.combinations, PARTS]
    for parts in dict.fromkeys(tuple(part for part in PARTS if part in chosen) for chosen in wanted):
        if parts == PARTS or set(parts) <= swaps.keys():
            hybrid, taken = _measure(
                pairs, parts, [formula] if parts == PARTS else [swaps[x] for x in parts], wrong
            )
            hybrids.append(hybrid)
            seconds[hybrid.name] = taken
    program = program_of(pairs.structure, circuit.key, formula.coefficients.flatten().tolist())
    return HybridComparison(_learned_numbers(model, []), hybrids, program), seconds


def wrong_representations(circuit: Circuit, seed: int) -> dict[int, int]:
    """Another for each one. The key ones get those that the network uses least."""
    key, own, count = circuit.key, circuit.in_embedding, len(circuit.representations)
    shuffled = (torch.randperm(count, generator=torch.Generator().manual_seed(seed)) + 1).tolist()
    order, shift = (
        sorted(shuffled, key=lambda k: 0 if k in key else 2 if k in own else 1),
        len(key) % count or 1,
    )
    return dict(zip(order, order[shift:] + order[:shift], strict=True))


def _measure(
    pairs: Pairs, parts: Sequence[Part], swaps: Sequence[HandCoded], wrong: dict[int, int]
) -> tuple[Hybrid, float]:
    sample, run = pairs.sample, partial(_run, pairs.model, swaps)
    # The coefficients stay as fitted: refitting would set them to zero, and break anything.
    detuned = sample.under(
        partial(_run, pairs.model, [replace(x, terms=replace(x.terms, instead=wrong)) for x in swaps])
    )
    logits, seconds = _timed(sample, run)
    scale = (sample.own.energy / sample.energy(logits)) ** 0.5
    hybrid = Hybrid(
        parts=list(parts),
        score=pairs.score(logits if sample is pairs else pairs.under(run)),
        loss_at_original_norm=sample.score(lambda rows: logits(rows) * scale).loss,
        variance_explained=sample.variance_explained(logits),
        learned_numbers=_learned_numbers(pairs.model, swaps),
        fitted_numbers=sum(swap.coefficients.numel() for swap in swaps),
        wrong=sample.score(detuned),
        wrong_variance_explained=sample.variance_explained(detuned),
    )
    return hybrid, seconds


def _timed(sample: Pairs, function: Callable[[Tensor], Tensor]) -> tuple[Logits, float]:
    start = time.perf_counter()
    return sample.under(function), time.perf_counter() - start


def _run(
    model: PairModel, swaps: Sequence[HandCoded], tokens: Int[Tensor, "pair 3"]
) -> Float[Tensor, "pair p"]:
    match swaps:
        case [Formula() as formula]:
            return formula(Cache(tokens))
    return model.run_with_cache(tokens, replace={swap.activation: swap for swap in swaps})[0]


def _learned_numbers(model: PairModel, swaps: Sequence[HandCoded]) -> int:
    """How many of the network's own numbers are still in use. A bias that is all zeros was never learned."""
    gone = [piece for swap in swaps for piece in swap.replaces]
    learned = {name: x for name, x in model.named_parameters() if x.any() and not (x == 1).all()}
    left = sum(x.numel() for name, x in learned.items() if not any(piece in f".{name}." for piece in gone))
    keeps_equals = isinstance(model, Transformer) and any(isinstance(x, HandCodedEmbedding) for x in swaps)
    return left + (keeps_equals and model.shape.equals_token) * model.shape.d_model
