"""Networks with at most one hidden layer, whose game is a weighted sum of one game for each unit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from .enumeration import table_plan
from .mlp import ELEMENTWISE, FirstLayer, Linear, PiecewiseLinear
from .plans import PASS_WORK, Plan, chunks
from .problem import Problem

# The Shapley values (games, players) of a unit's games S -> activation(start + sum of the steps in S),
# from the starts (games,) and the steps (games, players).
SolveGames = Callable[[Tensor, Tensor], Tensor]
# From a unit's input terms (coalitions, rows) and (coalitions, background rows), which it may overwrite, and
# the bias: fill in the unit's mean output over the background, (coalitions, rows).
FillMeans = Callable[[Tensor, Tensor, float, Tensor], None]

POOLED_BLOCK = 2**16  # input terms at once
KEPT_TERMS = 2**25
JOB_WORK = 3e8
MOST_STEPS_PER_JOB = 2**16


@dataclass(frozen=True)
class HiddenLayer:
    """readout(activation(first(x))), in float64 on the CPU."""

    problem: Problem
    first: FirstLayer
    activation: nn.Module
    readout: Linear

    @staticmethod
    def of(problem: Problem) -> HiddenLayer | None:
        match problem.mlp and (problem.mlp.first, *problem.mlp.rest):
            case (Linear() | PiecewiseLinear() as first, nn.Module() as activation, Linear() as readout):
                pass
            case (Linear() as first, nn.Module() as activation):  # such as logistic regression
                readout = Linear(
                    torch.eye(len(first.bias), dtype=torch.float64), torch.zeros_like(first.bias)
                )
            case _:
                return None
        return HiddenLayer(problem, first, activation, readout) if type(activation) in ELEMENTWISE else None

    def __len__(self) -> int:
        return len(self.first.bias)

    @cached_property
    def rows(self) -> Tensor:
        return self.problem.rows.cpu().double()

    @cached_property
    def background(self) -> Tensor:
        return self.problem.background.cpu().double()

    def terms(self, unit: int) -> tuple[Tensor, ...]:
        """What each player adds to one unit's input: (rows, players), and (background rows, players)."""
        numbers = (len(self.rows) + len(self.background)) * self.problem.players * len(self)
        own = self._all_terms[unit] if numbers <= KEPT_TERMS else self._terms(slice(unit, unit + 1))[0]
        return own.split([len(self.rows), len(self.background)])

    @cached_property
    def _all_terms(self) -> Tensor:
        return self._terms(slice(None))

    def _terms(self, units: slice) -> Tensor:
        table, players, count = (
            torch.cat([self.rows, self.background]),
            self.problem.players,
            len(self.first.bias[units]),
        )
        terms = table.new_empty(count, len(table), players)
        for part in chunks(len(table), 4 * POOLED_BLOCK / max(table.shape[1], players * count)):
            terms[:, part] = self.problem.terms(self.first, table[part], units).permute(2, 0, 1)
        return terms


def linear_plan(problem: Problem, layer: Linear, *, interactions: bool) -> Plan:
    """A column's value is its weight times its distance from the background's mean."""

    def solve(part: slice) -> np.ndarray:
        distances = problem.rows[part].cpu().double() - centre
        values = problem.by_player(distances[:, None] * layer.weight, 2)
        return nn.functional.pad(values[:, :, None], (0, 0, 0, problem.players * interactions)).numpy()

    centre = problem.background.cpu().mean(dim=0, dtype=torch.float64)
    parts = chunks(len(problem.rows), 16 * POOLED_BLOCK / layer.weight.numel())
    return Plan("in closed form, as the model is linear", 0, lambda: list(product(parts)), solve)


def pooled_plan(
    units: HiddenLayer,
    fill_means: FillMeans,
    *,
    how: str,
    row_work: float,
    background_work: float,
    interactions: bool,
) -> Plan:
    """For many rows: a coalition costs about rows + background rows, not their product."""
    problem = units.problem

    def tabulate(part: slice, coalitions: Tensor) -> Tensor:
        rows, taken = units.rows[part], coalitions.double()
        left = 1 - taken
        means = torch.empty(len(units), len(taken), len(rows), dtype=torch.float64)
        for unit, (bias, own) in enumerate(zip(units.first.bias, means, strict=True)):
            from_rows, from_background = units.terms(unit)
            fill_means(taken @ from_rows[part].T, left @ from_background.T, float(bias), own)
        return units.readout.forward(means.flatten(1)).view(-1, len(taken), len(rows)).permute(2, 0, 1)

    background, players = len(problem.background), problem.players
    rows = min(len(problem.rows), max(background, 1024))
    per_row = 2 * (players + len(problem.base_values)) + row_work
    plan = table_plan(
        problem,
        tabulate,
        how=how,
        work=len(units) * len(problem.rows) * (per_row + background / rows * (2 * players + background_work)),
        rows=rows,
        coalitions=min(
            max(POOLED_BLOCK // (rows + background), 8), 32 * POOLED_BLOCK // (rows * len(units)), 4096
        ),
        interactions=interactions,
    )
    return replace(plan, compiled=True)


def unit_plan(
    units: HiddenLayer, solve_games: SolveGames, *, how: str, game_work: float, interactions: bool
) -> Plan:
    """Solve one game for each unit, row and background row, at a mean cost of `game_work`."""
    problem, players = units.problem, units.problem.players

    def solve(part: slice, others: slice, unit: int) -> np.ndarray:
        from_rows, from_background = map(Tensor.__getitem__, units.terms(unit), (part, others), strict=True)
        starts = (from_background.sum(dim=1) + units.first.bias[unit]).repeat(len(from_rows))
        steps = (from_rows[:, None] - from_background).flatten(0, 1)

        def averaged(starts: Tensor, steps: Tensor) -> Tensor:
            values = solve_games(starts, steps).reshape(len(from_rows), -1, players)
            return values.sum(dim=1) / len(problem.background)

        layers = [averaged(starts, steps)]
        for player in range(players * interactions):
            # A player's interactions are how much its presence changes the others' values.
            without = steps.index_fill(1, torch.tensor(player), 0)
            layers.append(averaged(starts + steps[:, player], without) - averaged(starts, without))
        return (torch.stack(layers, dim=1)[:, None] * units.readout.weight[:, unit, None, None]).numpy()

    def jobs() -> list[tuple[slice, slice, int]]:
        games = min(JOB_WORK / work, MOST_STEPS_PER_JOB / players)
        parts = chunks(len(problem.rows), games / len(problem.background))
        return list(product(parts, chunks(len(problem.background), games), range(len(units))))

    work = (game_work + 30 * PASS_WORK * players) * (1 + 2 * players * interactions)
    return Plan(how, work * problem.pairs * len(units), jobs, solve, compiled=True)
