"""Exact values for one hidden layer of ReLU or leaky ReLU units, which are linear on either side of zero."""

from collections.abc import Iterator
from math import log2

import numpy as np
import torch
from torch import Tensor, nn

from .games import joining_chances
from .plans import Plan
from .units import HiddenLayer, pooled_plan, unit_plan

MOST_PLAYERS_TO_MEET = 44  # beyond it, one game's tables pass 300 MB
# Costs of one step of a sort, of one step of a binary search, and of one half-coalition.
SORT_WORK, SEARCH_WORK, MEETING_WORK = 20, 30, 500


def relu_plans(units: HiddenLayer, *, interactions: bool) -> Iterator[Plan]:
    """Nothing if the units are of another kind."""
    if isinstance(units.activation, nn.ReLU | nn.LeakyReLU):
        leak = getattr(units.activation, "negative_slope", 0.0)
        yield _sorting_plan(units, leak, interactions)
        if units.problem.players <= MOST_PLAYERS_TO_MEET:
            yield _meeting_plan(units, leak, interactions)


def _sorting_plan(units: HiddenLayer, leak: float, interactions: bool) -> Plan:
    def fill_means(from_rows: Tensor, from_background: Tensor, bias: float, means: Tensor) -> None:
        from .relu_kernels import mean_relu

        from_background.numpy().sort()
        mean_relu(from_rows.numpy(), from_background.numpy(), bias, float(leak), means.numpy())

    steps = log2(len(units.background) + 1)
    return pooled_plan(
        units,
        fill_means,
        how="by sorting the background along each unit, for every coalition",
        row_work=SEARCH_WORK * (steps + 3),
        background_work=SORT_WORK * (steps + 1),
        interactions=interactions,
    )


def _meeting_plan(units: HiddenLayer, leak: float, interactions: bool) -> Plan:
    """For many players: a game costs about 2 ** (players / 2)."""
    players = units.problem.players
    half = (players + 1) // 2

    def solve_games(starts: Tensor, steps: Tensor) -> Tensor:
        from .relu_kernels import meet_in_the_middle

        # A coalition counts for its members, and against everybody else: see `games.value_weights`.
        chances = joining_chances(players)
        by_size = chances + np.roll(chances, 1)
        sizes = np.bitwise_count(np.arange(2**half))
        values = torch.zeros_like(steps)
        meet_in_the_middle(starts.numpy(), steps.numpy(), by_size, sizes, values.numpy())
        return torch.lerp(values, steps, leak) if leak else values

    work = MEETING_WORK * (2**half + 2 ** (players - half))
    how = "by meeting in the middle of each unit's coalitions"
    return unit_plan(units, solve_games, how=how, game_work=work, interactions=interactions)
