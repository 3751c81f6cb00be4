"""Exact values from every coalition's value, for any model."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import torch
from torch import Tensor

from .games import members, pair_weights, value_weights
from .mlp import PlainMlp
from .plans import PASS_WORK, Plan, chunks
from .problem import Problem, call, only

# Given some rows and which players each coalition has: the coalitions' values, (rows, outputs, coalitions).
Tabulate = Callable[[slice, Tensor], Tensor]

BATCHES_PER_JOB = 256
COALITIONS_PER_JOB = 256  # at least, so that the innermost loops are long
WEIGHT_WORK = 40 * PASS_WORK  # to work out one of the solver's weights


def table_plan(
    problem: Problem,
    tabulate: Tabulate,
    *,
    how: str,
    work: float,
    rows: int,
    coalitions: int,
    interactions: bool,
) -> Plan:
    """Solve the table in blocks of `rows` by `coalitions`. `work` is the cost of one coalition's values."""
    players = problem.players
    base = torch.from_numpy(problem.base_values)[:, None]

    def solve(part: slice, block: slice) -> np.ndarray:
        masks = np.arange(block.start, block.stop)
        weights = value_weights(masks, players)[:, None]
        if interactions:
            weights = np.concatenate([weights, pair_weights(masks, players)], axis=1)
        table = tabulate(part, torch.from_numpy(members(masks, players) == 1)).cpu() - base
        return torch.tensordot(table, torch.from_numpy(weights), dims=1).numpy()

    parts = chunks(len(problem.rows), rows)
    weights = players * (1 + players * interactions)
    solver_work = weights * (len(parts) * WEIGHT_WORK + 2 * len(problem.rows) * len(base))
    return Plan(
        how=how,
        work=2.0 ** min(players, 1000) * (work + solver_work),  # a float holds no more
        jobs=lambda: list(product(parts, chunks(2**players, coalitions))),
        solve=solve,
    )


def enumeration_plan(problem: Problem, *, interactions: bool) -> Plan:
    """Evaluate the model on every mix of every row with every background row."""
    coalitions = min(2**problem.players, max(COALITIONS_PER_JOB, problem.batch // problem.pairs), 2**13)
    rows = min(max(16, BATCHES_PER_JOB * problem.batch // (coalitions * len(problem.background))), 1024)
    work = problem.pairs * problem.evaluation_work
    if problem.mlp:
        tabulate = partial(_tabulate_mlp, problem, problem.mlp.to(problem.rows))
        background_passes = len(chunks(len(problem.rows), rows))
        term_rows = len(problem.rows) + background_passes * len(problem.background)
        work += term_rows * problem.players * len(problem.mlp.first.bias)
    else:
        tabulate = partial(_tabulate_any, problem)
    how = (
        "by running the network on every coalition"
        if problem.mlp
        else "by calling the model on every coalition"
    )
    return table_plan(
        problem, tabulate, how=how, work=work, rows=rows, coalitions=coalitions, interactions=interactions
    )


def _tabulate_mlp(problem: Problem, mlp: PlainMlp, part: slice, coalitions: Tensor) -> Tensor:
    """The first layer's results are a term from the row plus a term from the background row."""
    rows, taken = problem.rows[part], coalitions.T.to(problem.rows)

    def first_layer(table: Tensor, kept: Tensor) -> Tensor:
        return (
            problem.terms(mlp.first, table).permute(2, 0, 1).contiguous() @ kept
        )  # (units, rows, coalitions)

    from_rows = first_layer(rows, taken).add_(mlp.first.bias[:, None])[:, :, None]
    sums = rows.new_zeros((len(problem.base_values), len(rows), len(coalitions)), dtype=torch.float64)
    for others in chunks(len(problem.background), problem.batch // len(coalitions)):
        from_background = first_layer(problem.background[others], 1 - taken)[:, None]
        for some in chunks(len(rows), problem.batch // from_background[0].numel()):
            mixed = from_rows[:, some] + from_background  # (units, rows, background rows, coalitions)
            sums[:, some] += mlp.finish(mixed.flatten(1)).view(-1, *mixed.shape[1:]).sum(dim=2)
    return sums.transpose(0, 1) / len(problem.background)


def _tabulate_any(problem: Problem, part: slice, coalitions: Tensor) -> Tensor:
    rows, taken = problem.rows[part], coalitions[:, problem.owners].to(problem.rows.device)
    sums = rows.new_zeros((len(rows), len(coalitions), len(problem.base_values)), dtype=torch.float64)
    from_rows = only(taken, rows[:, None])[:, None]
    for others in chunks(len(problem.background), problem.batch // len(coalitions)):
        from_background = only(~taken, problem.background[others, None])
        for some in chunks(len(rows), problem.batch // from_background[..., 0].numel()):
            mixed = (from_rows[some] | from_background).view(
                rows.dtype
            )  # (rows, others, coalitions, columns)
            outputs = call(problem.model, mixed.flatten(0, 2))
            sums[some] += outputs.reshape(*mixed.shape[:3], -1).sum(dim=1, dtype=torch.float64)
    return sums.transpose(1, 2) / len(problem.background)
