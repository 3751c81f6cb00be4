"""Interventional Shapley values of any torch module: exact within a work budget, and sampled beyond it."""

from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import torch
from torch import nn

from ..base.errors import GlassnetError, suggestion
from .enumeration import enumeration_plan
from .games import split_values
from .mlp import Linear
from .plans import KERNEL_WORK, OnJobs, Plan, carry_out, workers
from .problem import Players, Problem, check_finite, evaluating
from .relu import relu_plans
from .results import Attribution
from .sampling import sampling_plan
from .settings import Method
from .smooth import smooth_plans
from .units import HiddenLayer, linear_plan

BUDGET = 5e11
PERMUTATIONS = 1024
# Interactions may cost no arithmetic and still fill the memory, so each counts as this much work to hold.
PAIR_WORK = 4e4
OUT_OF_REACH = 1e15  # hours of work, which `method="exact"` starts only if the budget says so


def attribute(
    model: nn.Module,
    rows: Any,
    background: Any,
    *,
    players: Players | None = None,
    method: Method = "auto",
    budget: float = BUDGET,
    permutations: int = PERMUTATIONS,
    interactions: bool = False,
    seed: int = 0,
    on_progress: OnJobs | None = None,
) -> Attribution:
    """Share out each row's outputs among the players, against the whole background.

    The arguments are those of `glassnet.shapley_values`. With `interactions`, pairwise interactions are
    found too, if they can be had exactly within the budget.
    """
    if method not in get_args(Method):
        raise GlassnetError(f'no method "{method}"; {suggestion(str(method), get_args(Method))}')
    if not (budget > 0 and permutations > 0 and seed >= 0):
        raise GlassnetError("`budget` and `permutations` must be positive, and `seed` must not be negative")

    with evaluating(model), torch.no_grad():
        problem = Problem.of(model, rows, background, players)
        # A model that is called as it is may keep state, so it is never called from two threads.
        with workers(threaded=problem.mlp is not None and problem.rows.is_cpu) as mapped:
            problem.check()
            sampled = sampling_plan(problem, permutations=permutations, budget=budget, seed=seed)
            limit = max(budget, OUT_OF_REACH if method == "exact" else sampled.work)
            pairs = len(problem.rows) * problem.players**2 * len(problem.base_values)
            interactions = interactions and pairs * PAIR_WORK <= max(budget, BUDGET)
            exact = None if method == "sampled" else _cheapest_exact_plan(problem, limit, interactions)
            if method == "exact" and not exact:
                raise GlassnetError(
                    f"exact values for {problem.players} players would take this model hours or more; "
                    'use the method "auto", or fewer players, rows or background rows'
                )
            plan = exact or sampled
            totals = carry_out(plan, len(problem.rows), mapped, on_progress)

    check_finite(totals)
    values, further = totals[:, :, 0], totals[:, :, 1:]
    errors = np.zeros(values.shape) if exact else np.sqrt(further[:, :, 0], out=further[:, :, 0])
    count = len(problem.background)
    against = f"the whole background of {count:,} row{'s' * (count > 1)}"
    why = " Exact values would pass the work budget." if method == "auto" and not exact else ""
    return Attribution(
        values=_outputs_last(values),
        base_values=problem.base_values,
        standard_errors=_outputs_last(errors),
        exact=exact is not None,
        method=f"{'Exact' if exact else 'Sampled'} Shapley values against {against}, {plan.how}.{why}",
        interactions=_outputs_last(split_values(values, further)) if exact and further.size else None,
    )


def _cheapest_exact_plan(problem: Problem, limit: float, interactions: bool) -> Plan | None:
    """With interactions if they are wanted and within the limit, or else without."""
    plan = min(_exact_plans(problem, interactions), key=lambda plan: plan.work + KERNEL_WORK * plan.compiled)
    if plan.work <= limit:
        return plan
    return _cheapest_exact_plan(problem, limit, False) if interactions else None


def _exact_plans(problem: Problem, interactions: bool) -> Iterator[Plan]:
    yield enumeration_plan(problem, interactions=interactions)
    if problem.mlp and isinstance(problem.mlp.first, Linear) and not problem.mlp.rest:
        yield linear_plan(problem, problem.mlp.first, interactions=interactions)
    if units := HiddenLayer.of(problem):
        yield from relu_plans(units, interactions=interactions)
        yield from smooth_plans(units, interactions=interactions)


def _outputs_last(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(array, 1, -1))
