"""Exact values for one hidden layer of ReLU or leaky ReLU units, which are linear on either side of zero."""

from collections.abc import Iterator
from dataclasses import replace
from math import log2

import numpy as np
import torch
from torch import Tensor, nn

from .enumeration import table_plan
from .games import joining_chances
from .plans import Plan
from .units import Units, unit_plan

MOST_PLAYERS_TO_MEET = 44  # beyond it, one game's tables pass 300 MB
SORTING_BLOCK = 2**16  # numbers sorted at once
# Costs of one step of a sort, of one step of a binary search, and of one half-coalition.
SORT_WORK, SEARCH_WORK, MEETING_WORK = 20, 30, 500


def hinge_plans(units: Units, *, interactions: bool) -> Iterator[Plan]:
    """Nothing if the units are of another kind."""
    if isinstance(units.activation, nn.ReLU | nn.LeakyReLU):
        leak = getattr(units.activation, "negative_slope", 0.0)
        yield replace(_sorting_plan(units, leak, interactions), compiled=True)
        if units.problem.players <= MOST_PLAYERS_TO_MEET:
            yield _meeting_plan(units, leak, interactions)


def _sorting_plan(units: Units, leak: float, interactions: bool) -> Plan:
    """For many rows: a coalition costs about rows + background rows, not their product."""
    problem = units.problem

    def tabulate(part: slice, columns: Tensor) -> Tensor:
        from .hinge_kernels import mean_hinges

        rows, taken = units.rows[part], columns.double()
        left = 1 - taken
        means = torch.empty(len(units), len(taken), len(rows), dtype=torch.float64)
        for unit, (weight, bias) in enumerate(zip(units.first.weight, units.first.bias, strict=True)):
            from_rows = ((taken * weight) @ rows.T).numpy()
            from_background = ((left * weight) @ units.background.T).numpy()
            from_background.sort()
            mean_hinges(from_rows, from_background, float(bias), float(leak), means[unit].numpy())
        return units.readout.forward(means.flatten(1)).view(-1, len(taken), len(rows)).permute(2, 0, 1)

    background, columns = problem.background.shape
    rows = min(len(problem.rows), max(background, 1024))
    steps = log2(background + 1)
    per_row = 2 * (columns + len(problem.base_values)) + SEARCH_WORK * (steps + 3)
    per_background_row = 2 * columns + SORT_WORK * (steps + 1)
    return table_plan(
        problem,
        tabulate,
        how="by sorting the background along each unit, for every coalition",
        work=len(units) * len(problem.rows) * (per_row + background / rows * per_background_row),
        rows=rows,
        coalitions=min(SORTING_BLOCK // (rows + background), 32 * SORTING_BLOCK // (rows * len(units)), 4096),
        interactions=interactions,
    )


def _meeting_plan(units: Units, leak: float, interactions: bool) -> Plan:
    """For many players: a game costs about 2 ** (players / 2)."""
    players = units.problem.players
    half = (players + 1) // 2

    def solve_games(starts: Tensor, steps: Tensor) -> Tensor:
        from .hinge_kernels import meet_in_the_middle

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
