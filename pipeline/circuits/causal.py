"""Interventions: activation patching, a logit lens, and Shapley values of frequencies and heads."""

from collections.abc import Collection, Sequence

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ..attribution.games import Game, solve
from ..modular.loss import margins
from .ablations import ByAnswer, restricted_score
from .pairs import ATTENTION_OUT, BEFORE_MLP, HEADS, NEURONS, Logits, Pairs
from .results import CausalChecks, Patch

# Exact values need every coalition: a small table for frequencies, a pass over all pairs for heads.
MAX_FREQUENCY_PLAYERS = 12
MAX_HEAD_PLAYERS = 8


def check_causes(
    pairs: Pairs,
    by_answer: ByAnswer,
    key: Sequence[int],
    neuron_shares: Float[Tensor, "frequency neuron"],
    generator: torch.Generator,
) -> CausalChecks:
    heads = pairs.model.shape.heads
    donors = torch.randperm(len(pairs), generator=generator)
    best, index = neuron_shares.max(0)
    groups = {f"neurons of frequency {k}": (index == k - 1) & (best > 0) for k in key}
    groups["other neurons"] = ~torch.stack(list(groups.values())).any(0)
    targets = {f"head {head}": (HEADS, (torch.arange(heads) == head)[:, None]) for head in range(heads)}
    targets |= {name: (NEURONS, members) for name, members in groups.items() if members.any()}
    return CausalChecks(
        patches=patch(pairs, donors, targets),
        before_mlp=pairs.score(pairs.model.unembed(pairs.read(BEFORE_MLP, pairs.tokens))[:, -1]),
        frequency_values=frequency_values(pairs, by_answer, key)
        if len(key) <= MAX_FREQUENCY_PLAYERS
        else None,
        head_values=head_values(pairs) if heads <= MAX_HEAD_PLAYERS else None,
    )


def patch(
    pairs: Pairs, donors: Int[Tensor, " pair"], targets: dict[str, tuple[str, Bool[Tensor, "..."]]]
) -> list[Patch]:
    """For each target (an activation, and a mask over it), take the masked entries from the donor pair."""

    def measure(rows: slice) -> Tensor:
        (own_logits, own), (donor_logits, donor) = (
            pairs.model.run_with_cache(pairs.tokens[which]) for which in (rows, donors[rows])
        )
        outputs = [own_logits, donor_logits]
        for name, mask in targets.values():
            known = {name: torch.where(mask, donor[name], own[name])}
            known |= (
                {ATTENTION_OUT: own[ATTENTION_OUT]} if name == NEURONS else {}
            )  # saves computing it again
            outputs.append(_logits_given(pairs, rows, known))
        both = torch.stack([pairs.labels[donors[rows]], pairs.labels[rows]], dim=1)
        leanings = [logits.gather(1, both).diff()[:, 0] for logits in outputs]
        right = [margins(logits, pairs.labels[rows]) > 0 for logits in outputs]
        return torch.stack([torch.stack(leanings, 1), torch.stack(right, 1)], 1).double()

    (own, donor, *leanings), (_, _, *accuracies) = pairs.gather(measure).mean(0).tolist()
    return [
        Patch(name, (leaning - own) / (donor - own), accuracy)
        for name, leaning, accuracy in zip(targets, leanings, accuracies, strict=True)
    ]


def frequency_values(pairs: Pairs, by_answer: ByAnswer, key: Sequence[int]) -> dict[int, float]:
    """Each key frequency's share of the fall in restricted loss."""

    def value(present: Collection[int]) -> float:
        return -restricted_score(pairs, by_answer, list(present)).loss

    return solve(Game.from_function(key, value))


def head_values(pairs: Pairs) -> dict[int, float]:
    """Each head's share of the accuracy. An absent head gives its mean output."""
    outputs = pairs.read(HEADS, pairs.tokens)
    mean = outputs.mean((0, 1))

    def value(present: Collection[int]) -> float:
        mask = torch.tensor([[head in present] for head in range(len(mean))])

        def is_right(rows: slice) -> Tensor:
            logits = _logits_given(pairs, rows, {HEADS: outputs[rows].where(mask, mean)})
            return margins(logits, pairs.labels[rows]) > 0

        return pairs.gather(is_right).double().mean().item()

    return solve(Game.from_function(range(len(mean)), value))


def _logits_given(pairs: Pairs, rows: slice, activations: dict[str, Tensor]) -> Logits:
    replace = {name: lambda _, value=value: value for name, value in activations.items()}
    return pairs.model.run_with_cache(pairs.tokens[rows], replace=replace)[0]
