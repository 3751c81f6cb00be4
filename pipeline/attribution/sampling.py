"""Shapley values from random orders of the players, each with one background row, and their standard errors.

The background is lined up by the model's output and cut into equal strata, so every row is equally likely
and the draws cover it evenly. A stratum gets two independent draws, whose difference measures the error.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from .plans import PASS_WORK, Plan, chunks
from .problem import Problem
from .walks import Walker

FEWEST_STRATA = 16  # with fewer, a standard error is itself too uncertain to give an interval
ROWS_PER_JOB = 32  # these share their draws
GAINS_PER_JOB = 2**17
PILOT_ROWS, PILOT_ORDERS = 4, 64


def sampling_plan(problem: Problem, *, permutations: int, budget: float, seed: int) -> Plan:
    """Layer 1 of its totals holds the values' variances."""
    background, outputs = problem.background_outputs.shape
    walker = Walker(problem)
    step_work = problem.evaluation_work + PASS_WORK * 20 * outputs
    stratum_work = 4 * (problem.players + 1) * step_work * len(problem.rows)
    affordable = max(FEWEST_STRATA, int(min(budget / stratum_work, 2**40)))
    strata = min(max(FEWEST_STRATA, (permutations + 1) // 2), affordable)
    if strata >= background:  # whole passes leave no error from the choice of background rows
        strata = background * min(-(-strata // background), affordable // background)

    def solve(part: slice, some: slice, line: np.ndarray, control: Control | None) -> np.ndarray:
        random = np.random.default_rng([seed, part.start, some.start, 1])
        twins = np.tile(np.arange(some.start, some.stop), 2)
        partners = line[(twins * background + random.integers(background, size=len(twins))) // strata]
        gains = walker.gains(problem.rows[part], partners, random)
        if control:
            gains += control.offsets(problem, partners)[:, :, None]
        first, second = gains.chunk(2)
        means, variances = (
            gains.sum(dim=0) / (2 * strata),
            (first - second).square_().sum(dim=0) / (2 * strata) ** 2,
        )
        return torch.stack([means, variances]).permute(2, 3, 0, 1).numpy()

    def jobs() -> list[tuple[slice, slice, np.ndarray, Control | None]]:
        line = np.lexsort((problem.background_outputs.max(axis=1), problem.background_outputs.argmax(axis=1)))
        control = Control.fit(walker, np.random.default_rng(seed)) if strata < background else None
        rows = min(len(problem.rows), ROWS_PER_JOB)
        orders = min(GAINS_PER_JOB / (problem.players * outputs), problem.batch / 2) / rows
        return list(product(chunks(len(problem.rows), rows), chunks(strata, orders / 2), [line], [control]))

    partnered = (
        "each with a background row drawn at random"
        if strata < background
        else "that use every background row equally"
    )
    how = f"from {2 * strata:,} random orders for each row, walked in both directions, {partnered}"
    return Plan(how, strata * stratum_work, jobs, solve)


@dataclass(frozen=True)
class Control:
    """Shares out each background row's distance from the base value among the players.

    A player's share has mean zero over the whole background, so adding it brings no bias. It cancels much of
    the luck of the draw, and makes every single order add up to the prediction minus the true base value.
    """

    centre: Tensor  # (columns,)
    slopes: Tensor  # (columns, outputs)
    shares: Tensor  # (players, outputs): of what the slopes leave unexplained

    @staticmethod
    def fit(walker: Walker, random: np.random.Generator) -> "Control":
        """Fit straight lines to each player's gains, on draws that the estimate itself does not use."""
        problem = walker.problem
        rows = problem.rows[random.permutation(len(problem.rows))[:PILOT_ROWS]]
        partners = random.integers(len(problem.background), size=PILOT_ORDERS)
        gains = (
            walker.gains(rows, partners, random).transpose(1, 2).flatten(0, 1)
        )  # (draws, players, outputs)
        distances = (
            (rows - problem.background[partners, None]).flatten(0, 1).cpu().double()
        )  # (draws, columns)

        # One block of normal equations for each player. The ridge settles constant or collinear columns.
        normal = (distances.T @ distances) * (problem.membership @ problem.membership.T)
        normal.diagonal().mul_(1 + 1e-3).add_(1e-30)
        slopes = torch.linalg.solve(normal, (distances[:, :, None] * gains[:, problem.owners]).sum(dim=0))
        misfits = (gains - _by_player(problem, distances, slopes)).square_().sum(dim=0) + 1e-300
        centre = problem.background.cpu().mean(dim=0, dtype=torch.float64)
        return Control(centre, slopes, misfits / misfits.sum(dim=0))

    def offsets(self, problem: Problem, partners: np.ndarray) -> Tensor:
        """(partners, players, outputs)."""
        linear = _by_player(problem, problem.background[partners].cpu().double() - self.centre, self.slopes)
        rest = torch.from_numpy(problem.background_outputs[partners] - problem.base_values) - linear.sum(
            dim=1
        )
        return linear + self.shares * rest[:, None]


def _by_player(problem: Problem, distances: Tensor, slopes: Tensor) -> Tensor:
    sums = distances.new_zeros(len(distances), problem.players, slopes.shape[1])
    return sums.index_add_(1, torch.from_numpy(problem.owners), distances[:, :, None] * slopes)
