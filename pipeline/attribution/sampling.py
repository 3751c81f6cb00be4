"""Shapley values from random orders of the players, with standard errors.

Each order mixes a row with one background row, and is walked in both directions, which cancels the noise
from pair interactions. Orders come in independent twins, whose differences give the standard errors.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor

from .inputs import call
from .mlp import Mlp
from .plans import PASS_WORK, Plan, chunks
from .problem import Problem

FEWEST_TWINS = 16  # with fewer, a standard error is itself too uncertain to give an interval
ROWS_PER_JOB = 32  # these share their draws
PILOT_ROWS, PILOT_ORDERS = 8, 64
MOST_TERMS_PER_JOB = 2**23

# From rows, one background row for each order, and the orders: for each length of an order's beginning, the
# outputs on that coalition minus those on its complement, (orders, rows, outputs).
Walk = Callable[[Tensor, Tensor, Tensor], Iterator[Tensor]]


def sampling_plan(problem: Problem, *, permutations: int, budget: float, seed: int) -> Plan:
    """Layer 1 of its totals holds the values' variances."""
    background, players = len(problem.background), problem.players
    walk = (
        partial(_walk_mlp, problem, problem.mlp.to(problem.rows))
        if problem.mlp
        else partial(_walk_any, problem)
    )
    width = len(problem.mlp.first.weight) if problem.mlp else problem.rows.shape[1]
    step_work = problem.evaluation_work + PASS_WORK * (3 * width + 20 * len(problem.base_values))
    twin_work = 4 * (players + 1) * step_work * len(problem.rows)
    affordable = max(FEWEST_TWINS, int(min(budget / twin_work, 2**40)))
    twins = min(max(FEWEST_TWINS, (permutations + 1) // 2), affordable)

    # Whole passes over the background leave no error from the choice of background rows, so one pass is worth
    # up to twice the orders that were asked for.
    in_passes = background <= min(2 * twins, affordable)
    if in_passes:
        twins = background * min(-(-twins // background), affordable // background)
    control = _Control(problem)

    def solve(part: slice, drawn: slice) -> np.ndarray:
        random = np.random.default_rng([seed, part.start, drawn.start, 1])
        if in_passes:
            partners = np.tile(np.arange(drawn.start, drawn.stop) % background, 2)
        else:
            partners = random.integers(background, size=2 * (drawn.stop - drawn.start))
        gains = _gains(problem, walk, problem.rows[part], partners, random)
        if not in_passes:
            gains += control.offsets(partners)[:, :, None]
        first, second = gains.chunk(2)
        sums = [gains.sum(dim=0) / (2 * twins), (first - second).square_().sum(dim=0) / (2 * twins) ** 2]
        return torch.stack(sums).permute(2, 3, 0, 1).numpy()

    def jobs() -> list[tuple[slice, slice]]:
        if not in_passes:
            control.fit(walk, np.random.default_rng(seed))
        rows = min(len(problem.rows), ROWS_PER_JOB)
        orders = min(problem.batch / 2 / rows, MOST_TERMS_PER_JOB / (players * max(width, rows)))
        return list(product(chunks(len(problem.rows), rows), chunks(twins, orders / 2)))

    how = f"from {2 * twins:,} random orders for each row, walked in both directions, " + (
        "that use every background row equally" if in_passes else "each with a background row drawn at random"
    )
    return Plan(how, twins * twin_work, jobs, solve)


def _gains(
    problem: Problem, walk: Walk, rows: Tensor, partners: np.ndarray, random: np.random.Generator
) -> Tensor:
    """What each player adds in a random order and its reverse: (partners, players, rows, outputs)."""
    places = random.permuted(np.tile(np.arange(problem.players), (len(partners), 1)), axis=1)
    orders = torch.from_numpy(places.argsort(axis=1)).to(rows.device)
    contrasts = torch.stack(list(walk(rows, problem.background[partners], orders)), dim=1)
    return (contrasts.diff(dim=1).cpu()[np.arange(len(partners))[:, None], places]).double().div_(2)


def _walk_mlp(problem: Problem, mlp: Mlp, rows: Tensor, partners: Tensor, orders: Tensor) -> Iterator[Tensor]:
    """The first layer's results are updated by each player's term, so no mixed row is ever built."""
    weight, owners = mlp.first.weight.T, torch.from_numpy(problem.owners).to(rows.device)

    def terms(table: Tensor) -> Tensor:
        by_column = table.T[:, :, None] * weight[:, None]
        return by_column.new_zeros(problem.players, *by_column.shape[1:]).index_add_(0, owners, by_column)

    def finish(inputs: Tensor) -> Tensor:
        return mlp.finish(inputs.flatten(0, 1).T).T.unflatten(0, inputs.shape[:2])

    from_rows, from_partners = terms(rows), terms(partners)  # (players, rows or orders, units)
    leaving = from_partners[orders.T, torch.arange(len(orders))][:, :, None]
    mixed = (from_partners.sum(dim=0) + mlp.first.bias.T)[:, None].repeat(1, len(rows), 1)
    both = mixed + from_rows.sum(dim=0) + mlp.first.bias.T  # a coalition's results plus its complement's
    yield finish(mixed.clone()) - finish(both - mixed)
    for players, left in zip(orders.T, leaving, strict=True):
        mixed += from_rows.index_select(0, players).sub_(left)
        yield finish(mixed.clone()) - finish(both - mixed)


def _walk_any(problem: Problem, rows: Tensor, partners: Tensor, orders: Tensor) -> Iterator[Tensor]:
    places = orders.argsort(dim=1)[:, None, problem.owners]
    for length in range(problem.players + 1):
        taken = torch.stack([places < length, places >= length]).to(rows.dtype)
        mixed = torch.addcmul(partners[:, None] * (1 - taken), rows, taken)
        coalition, complement = (
            call(problem.model, mixed.flatten(0, 2)).double().unflatten(0, mixed.shape[:3])
        )
        yield coalition - complement


class _Control:
    """Shares out each background row's distance from the base value among the players.

    A player's share has mean zero over the whole background, so adding it brings no bias. It cancels most of
    the luck of the draw, and makes every single order add up to the prediction minus the true base value.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def fit(self, walk: Walk, random: np.random.Generator) -> None:
        """Fit a straight line to each player's gains, on draws that the estimate itself does not use."""
        problem = self.problem
        rows = problem.rows[random.permutation(len(problem.rows))[:PILOT_ROWS]]
        partners = random.integers(len(problem.background), size=PILOT_ORDERS)
        gains = _gains(problem, walk, rows, partners, random).transpose(0, 1).flatten(1, 2).numpy()
        distances = (rows - problem.background[partners, None]).flatten(0, 1).cpu().double().numpy()
        slopes = np.empty((distances.shape[1], gains.shape[2]))
        misfits = np.full((problem.players, gains.shape[2]), np.finfo(float).tiny)
        for player, gained in enumerate(np.nan_to_num(gains, posinf=0, neginf=0)):
            own = problem.owners == player
            slopes[own] = np.linalg.lstsq(distances[:, own], gained, rcond=1e-5)[0]
            misfits[player] += np.square(gained - distances[:, own] @ slopes[own]).sum(axis=0)
        self.slopes, self.shares = torch.from_numpy(slopes), torch.from_numpy(misfits / misfits.sum(axis=0))
        self.centre = problem.background.cpu().mean(dim=0, dtype=torch.float64)

    def offsets(self, partners: np.ndarray) -> Tensor:
        """(partners, players, outputs)."""
        problem = self.problem
        distances = problem.background[partners].cpu().double() - self.centre
        linear = problem.membership.T @ (distances[:, :, None] * self.slopes)
        rest = torch.from_numpy(problem.background_outputs[partners] - problem.base_values) - linear.sum(
            dim=1
        )
        return linear + self.shares * rest[:, None]
