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

    centre: Tensor  # (columns,): the mean of the finite cells, at which the others count as lying
    slopes: Tensor  # (columns, outputs)
    shares: Tensor  # (players, outputs): of what the slopes leave unexplained

    @staticmethod
    def fit(walker: Walker, random: np.random.Generator) -> "Control":
        """Fit straight lines to each player's gains, on draws that the estimate itself does not use."""
        problem = walker.problem
        rows = problem.rows[random.permutation(len(problem.rows))[:PILOT_ROWS]]
        partners = random.integers(len(problem.background), size=PILOT_ORDERS)
        gains = walker.gains(rows, partners, random).transpose(1, 2).flatten(0, 1)  # (draw, player, output)
        distances = rows.cpu().double() - problem.background[partners, None].cpu().double()
        distances = distances.flatten(0, 1).nan_to_num_(0, 0, 0)  # (draw, column)

        slopes = gains.new_empty(len(problem.owners), gains.shape[2])
        sizes, by_owner = np.bincount(problem.owners), np.argsort(problem.owners, kind="stable")
        for size in np.unique(sizes):  # players with equally many columns are solved together
            columns = by_owner[sizes[problem.owners[by_owner]] == size].reshape(-1, size)
            own = distances[:, columns].transpose(0, 1)  # (player, draw, its column)
            normal = own.mT @ own
            normal.diagonal(dim1=1, dim2=2).mul_(1 + 1e-3).add_(1e-30)  # for constant or collinear columns
            slopes[columns] = torch.linalg.solve(normal, own.mT @ gains[:, sizes == size].transpose(0, 1))
        misfits = (gains - problem.by_player(distances[:, :, None] * slopes, 1)).square_().sum(dim=0) + 1e-300
        blocks = (block.cpu().double() for block in problem.background.split(problem.batch))
        sums = sum(torch.stack([x.nan_to_num(0, 0, 0).sum(0), x.isfinite().sum(0)]) for x in blocks)
        centre = torch.div(*sums)  # type: ignore[misc]
        return Control(centre, slopes, misfits / misfits.sum(dim=0))

    def offsets(self, problem: Problem, partners: np.ndarray) -> Tensor:
        """(partners, players, outputs)."""
        distances = (problem.background[partners].cpu().double() - self.centre).nan_to_num_(0, 0, 0)
        linear = problem.by_player(distances[:, :, None] * self.slopes, 1)
        gaps = torch.from_numpy(problem.background_outputs[partners] - problem.base_values)
        return linear + self.shares * (gaps - linear.sum(dim=1))[:, None]
