"""Interventions: activation patching, a logit lens, and Shapley values of frequencies and heads."""

from collections.abc import Collection, Sequence

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ..attribution.games import Game, solve
from ..modular.task import margins
from ..modular.transformer import Trace
from .ablations import restricted
from .grid import Grid
from .results import CausalChecks, Patch

# Exact values need every coalition: a small table for frequencies, a pass over all pairs for heads.
MAX_FREQUENCY_PLAYERS = 12
MAX_HEAD_PLAYERS = 8


def check_causes(
    grid: Grid,
    by_sum: Float[Tensor, "sum p"],
    key: Sequence[int],
    neuron_shares: Float[Tensor, "frequency neuron"],
    generator: torch.Generator,
) -> CausalChecks:
    heads = grid.model.shape.heads
    donors = torch.randperm(grid.p**2, generator=generator)
    best, index = neuron_shares.max(0)
    groups = {f"neurons of frequency {k}": (index == k - 1) & (best > 0) for k in key}
    groups["other neurons"] = ~torch.stack(list(groups.values())).any(0)
    targets = {f"head {head}": ("heads", (torch.arange(heads) == head)[:, None]) for head in range(heads)}
    targets |= {name: ("neurons", members) for name, members in groups.items() if members.any()}
    return CausalChecks(
        patches=patch(grid, donors, targets),
        before_mlp=grid.score(grid.read(lambda trace: trace.unembed(trace.before_mlp))),
        frequency_values=frequency_values(grid, by_sum, key) if len(key) <= MAX_FREQUENCY_PLAYERS else None,
        head_values=head_values(grid) if heads <= MAX_HEAD_PLAYERS else None,
    )


def patch(
    grid: Grid, donors: Int[Tensor, " pair"], targets: dict[str, tuple[str, Bool[Tensor, "..."]]]
) -> list[Patch]:
    """For each target (an activation, and a mask over it), take the masked entries from the donor pair."""

    def measure(rows: slice) -> Tensor:
        own, donor = Trace(grid.model, grid.tokens[rows]), Trace(grid.model, grid.tokens[donors[rows]])
        mixes = [
            own.with_changed(name, torch.where(mask, getattr(donor, name), getattr(own, name)))
            for name, mask in targets.values()
        ]
        both = torch.stack([grid.labels[donors[rows]], grid.labels[rows]], dim=1)
        traces = [own, donor, *mixes]
        leanings = [trace.logits.gather(1, both).diff()[:, 0] for trace in traces]
        right = [margins(trace.logits, grid.labels[rows]) > 0 for trace in traces]
        return torch.stack([torch.stack(leanings, 1), torch.stack(right, 1)], 1).double()

    (own, donor, *leanings), (_, _, *accuracies) = grid.gather(measure).mean(0).tolist()
    return [
        Patch(name, (leaning - own) / (donor - own), accuracy)
        for name, leaning, accuracy in zip(targets, leanings, accuracies, strict=True)
    ]


def frequency_values(grid: Grid, by_sum: Float[Tensor, "sum p"], key: Sequence[int]) -> dict[int, float]:
    """Each key frequency's share of the fall in restricted loss."""

    def value(present: Collection[int]) -> float:
        return -grid.score_by_sum(restricted(by_sum, list(present))).loss

    return solve(Game.from_function(key, value))


def head_values(grid: Grid) -> dict[int, float]:
    """Each head's share of the accuracy. An absent head gives its mean output."""
    outputs = grid.read(lambda trace: trace.heads)
    mean = outputs.mean(0)

    def value(present: Collection[int]) -> float:
        mask = torch.tensor([[head in present] for head in range(len(mean))])

        def is_right(rows: slice) -> Tensor:
            trace = Trace(grid.model, grid.tokens[rows], {"heads": lambda _: outputs[rows].where(mask, mean)})
            return margins(trace.logits, grid.labels[rows]) > 0

        return grid.gather(is_right).double().mean().item()

    return solve(Game.from_function(range(len(mean)), value))
