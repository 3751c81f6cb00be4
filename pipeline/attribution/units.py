"""Networks with at most one hidden layer, whose game is a weighted sum of one game for each unit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from .mlp import ELEMENTWISE, Affine
from .plans import PASS_WORK, Plan, chunks
from .problem import Problem

# The Shapley values (games, players) of a unit's games S -> activation(start + sum of the steps in S),
# from the starts (games,) and the steps (games, players).
SolveGames = Callable[[Tensor, Tensor], Tensor]

JOB_WORK = 3e8
MOST_STEPS_PER_JOB = 2**16


@dataclass(frozen=True)
class Units:
    """readout(activation(first(x))), in float64 on the CPU."""

    problem: Problem
    first: Affine
    activation: nn.Module
    readout: Affine

    @staticmethod
    def of(problem: Problem) -> "Units | None":
        match problem.mlp and (problem.mlp.first, *problem.mlp.rest):
            case (Affine() as first, nn.Module() as activation, Affine() as readout):
                pass
            case (Affine() as first, nn.Module() as activation):  # such as logistic regression
                readout = Affine(
                    torch.eye(len(first.bias), dtype=torch.float64), torch.zeros_like(first.bias)
                )
            case _:
                return None
        return Units(problem, first, activation, readout) if type(activation) in ELEMENTWISE else None

    def __len__(self) -> int:
        return len(self.first.weight)

    @cached_property
    def rows(self) -> Tensor:
        return self.problem.rows.cpu().double()

    @cached_property
    def background(self) -> Tensor:
        return self.problem.background.cpu().double()


def linear_plan(problem: Problem, layer: Affine, *, interactions: bool) -> Plan:
    """A column's value is its weight times its distance from the background's mean."""

    def solve(part: slice) -> np.ndarray:
        distances = problem.rows[part].cpu().double() - centre
        values = (distances[:, None] * layer.weight) @ problem.membership
        return nn.functional.pad(values[:, :, None], (0, 0, 0, problem.players * interactions)).numpy()

    centre = problem.background.cpu().mean(dim=0, dtype=torch.float64)
    parts = chunks(len(problem.rows), problem.batch)
    return Plan("in closed form, as the model is linear", 0, lambda: list(product(parts)), solve)


def unit_plan(
    units: Units, solve_games: SolveGames, *, how: str, game_work: float, interactions: bool
) -> Plan:
    """Solve one game for each unit, row and background row, at a mean cost of `game_work`."""
    problem, players = units.problem, units.problem.players

    def solve(part: slice, others: slice, unit: int) -> np.ndarray:
        weights = units.first.weight[unit, :, None] * problem.membership
        from_rows, from_background = units.rows[part] @ weights, units.background[others] @ weights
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
