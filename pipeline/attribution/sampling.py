"""Shapley values from random orders of the players, each with one background row, and their standard errors.

The background is lined up by the model's output and cut into equal strata, so every row is equally likely
and the draws cover it evenly. A stratum gets two independent draws, whose difference measures the error.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from .mlp import Linear, PlainMlp
from .plans import PASS_WORK, Plan, chunks
from .problem import Problem, call, only

FEWEST_STRATA = 16  # with fewer, a standard error is itself too uncertain to give an interval
ROWS_PER_JOB = 32  # these share their draws
GAINS_PER_JOB = 2**17
PILOT_ROWS, PILOT_ORDERS = 4, 64


def sampling_plan(problem: Problem, *, permutations: int, budget: float, seed: int) -> Plan:
    """Layer 1 of its totals holds the values' variances."""
    background, outputs = problem.background_outputs.shape
    orderings = Permutations(problem)
    step_work = problem.evaluation_work + PASS_WORK * 20 * outputs
    stratum_work = 4 * (problem.players + 1) * step_work * len(problem.rows)
    affordable = max(FEWEST_STRATA, int(min(budget / stratum_work, 2**40)))
    strata = min(max(FEWEST_STRATA, (permutations + 1) // 2), affordable)
    if strata >= background:  # whole passes leave no error from the choice of background rows
        strata = background * min(-(-strata // background), affordable // background)

    def solve(part: slice, some: slice, line: np.ndarray, control: ControlVariate | None) -> np.ndarray:
        random = np.random.default_rng([seed, part.start, some.start, 1])
        doubled = np.tile(np.arange(some.start, some.stop), 2)
        partners = line[(doubled * background + random.integers(background, size=len(doubled))) // strata]
        gains = orderings.gains(problem.rows[part], partners, random)
        if control:
            gains += control.offsets(problem, partners)[:, :, None]
        first, second = gains.chunk(2)
        means, variances = (
            gains.sum(dim=0) / (2 * strata),
            (first - second).square_().sum(dim=0) / (2 * strata) ** 2,
        )
        return torch.stack([means, variances]).permute(2, 3, 0, 1).numpy()

    def jobs() -> list[tuple[slice, slice, np.ndarray, ControlVariate | None]]:
        line = np.lexsort((problem.background_outputs.max(axis=1), problem.background_outputs.argmax(axis=1)))
        control = ControlVariate.fit(orderings, np.random.default_rng(seed)) if strata < background else None
        rows = min(len(problem.rows), ROWS_PER_JOB)
        orders = min(GAINS_PER_JOB / (problem.players * outputs), problem.batch / 2) / rows
        return list(product(chunks(len(problem.rows), rows), chunks(strata, orders / 2), [line], [control]))

    partnered = (
        "each with a background row drawn at random"
        if strata < background
        else "that use every background row equally"
    )
    how = f"from {2 * strata:,} random orders for each row, each also reversed, {partnered}"
    return Plan(how, strata * stratum_work, jobs, solve)


# From rows, one background row for each order, and the orders: the outputs on each beginning of an order
# minus those on its complement, (orders, players + 1, rows, outputs).
Contrast = Callable[[Tensor, Tensor, np.ndarray], Tensor]


class Permutations:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.contrast: Contrast = (
            partial(_contrast_mlp, problem, problem.mlp.to(problem.rows))
            if problem.mlp and problem.rows.is_cpu
            else partial(_contrast_any, problem)
        )

    def gains(self, rows: Tensor, partners: np.ndarray, random: np.random.Generator) -> Tensor:
        """The mean over a random order and its reverse, for each partner: (partners, players, rows, outputs).

        Partners are indices into the background. Both directions together cancel pair interactions.
        """
        count, players = len(partners), self.problem.players
        orders = random.permuted(np.tile(np.arange(players), (count, 1)), axis=1)
        steps = self.contrast(rows, self.problem.background[partners], orders).diff(dim=1).numpy()
        gains = np.empty(steps.shape)
        gains[np.arange(count)[:, None], orders] = steps
        return torch.from_numpy(gains).div_(2)


def _contrast_mlp(
    problem: Problem, mlp: PlainMlp, rows: Tensor, partners: Tensor, orders: np.ndarray
) -> Tensor:
    """Each player updates the first layer's results, so no mixed row is ever built."""
    from .sampling_kernels import first_layer_along

    def with_results(table: Tensor) -> tuple[np.ndarray, np.ndarray]:
        terms = problem.terms(mlp.first, table)
        return terms.numpy(), terms.sum(dim=1).add_(mlp.first.bias.T).numpy()

    own, units = with_results(rows), len(mlp.first.bias)
    # A ReLU before a linear readout lets the kernel take the difference itself, which halves the rest.
    match mlp.rest:
        case (nn.ReLU(), Linear(weight=readout)):
            sides = 1
        case _:
            sides = 2
    shape = (sides, problem.players + 1, len(rows))
    parts = chunks(len(orders), 2 * problem.batch / np.prod(shape))
    block = rows.new_empty(-(-len(orders) // len(parts)), *shape, units)
    contrasts = rows.new_empty(len(problem.base_values), len(orders), *shape[1:])
    for part in parts:
        results = block[: part.stop - part.start]
        first_layer_along(*own, *with_results(partners[part]), orders[part], results.numpy())
        inputs = results.view(-1, units).T
        if sides == 1:
            contrasts[:, part] = (readout @ inputs).unflatten(1, (-1, *shape[1:]))
        else:
            torch.sub(*mlp.finish(inputs).unflatten(1, (-1, *shape)).unbind(dim=2), out=contrasts[:, part])
    return contrasts.movedim(0, -1)


def _contrast_any(problem: Problem, rows: Tensor, partners: Tensor, orders: np.ndarray) -> Tensor:
    places = torch.from_numpy(orders.argsort(axis=1)[:, problem.owners]).to(rows.device)
    lengths = torch.arange(problem.players + 1, device=rows.device)
    contrasts = []
    for part in chunks(len(lengths), problem.batch / (2 * len(orders) * len(rows))):
        inside = places[:, None, None] < lengths[part, None, None]  # (orders, lengths, 1, columns)
        taken = torch.stack([inside, ~inside])
        mixed = (only(taken, rows) | only(~taken, partners[:, None, None])).view(rows.dtype)
        coalition, complement = (
            call(problem.model, mixed.flatten(0, 3)).double().unflatten(0, mixed.shape[:4])
        )
        contrasts.append(coalition - complement)
    return torch.cat(contrasts, dim=1).cpu()


@dataclass(frozen=True)
class ControlVariate:
    """Shares out each background row's distance from the base value among the players.

    A player's share has mean zero over the whole background, so adding it brings no bias. It cancels much of
    the luck of the draw, and makes every single order add up to the prediction minus the true base value.
    """

    centre: Tensor  # (columns,): the mean of the finite cells, at which the others count as lying
    slopes: Tensor  # (columns, outputs)
    shares: Tensor  # (players, outputs): of what the slopes leave unexplained

    @staticmethod
    def fit(orderings: Permutations, random: np.random.Generator) -> ControlVariate:
        """Fit straight lines to each player's gains, on draws that the estimate itself does not use."""
        problem = orderings.problem
        rows = problem.rows[random.permutation(len(problem.rows))[:PILOT_ROWS]]
        partners = random.integers(len(problem.background), size=PILOT_ORDERS)
        gains = (
            orderings.gains(rows, partners, random).transpose(1, 2).flatten(0, 1)
        )  # (draw, player, output)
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
        return ControlVariate(centre, slopes, misfits / misfits.sum(dim=0))

    def offsets(self, problem: Problem, partners: np.ndarray) -> Tensor:
        """(partners, players, outputs)."""
        distances = (problem.background[partners].cpu().double() - self.centre).nan_to_num_(0, 0, 0)
        linear = problem.by_player(distances[:, :, None] * self.slopes, 1)
        gaps = torch.from_numpy(problem.background_outputs[partners] - problem.base_values)
        return linear + self.shares * (gaps - linear.sum(dim=1))[:, None]
