"""Choosing each model's L2 penalty by cross-validation on its training rows."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from jaxtyping import Float

from ..base.settings import Task
from .loop import TrainingLoop
from .models import Examples
from .settings import Network
from .stack import Objective, Stack, Start

FOLDS = 4
# Folds are added until they hold out this many rows between them.
ENOUGH_ROWS = 400
WARM_UP_STAGES = 2

WatchSearch = Callable[[list[float]], Iterable[float]]  # wraps the stages, as a progress bar does


def fold_count(rows: int) -> int:
    return min(math.ceil(ENOUGH_ROWS * FOLDS / rows), FOLDS, rows)


def choose_l2(
    examples: Sequence[Examples],
    network: Network,
    attempts: Sequence[Callable[..., Start]],
    *,
    task: Task,
    device: torch.device,
    watch: WatchSearch,
) -> Float[np.ndarray, " split"]:
    """`network.l2`, plus the candidate in `l2_search` that predicts held-out rows best, over the row count.

    Each fold is one run that passes through all the candidates, not a run for each. It goes from weak to
    strong, because a unit that a strong penalty has silenced never comes back.
    """
    rows = len(examples[0].targets)
    candidates = network.l2 + np.sort(network.l2_search or [0]) / rows
    if len(candidates) == 1:
        return candidates.repeat(len(examples))
    folds, size = fold_count(rows), max(rows // FOLDS, 1)
    starts = [
        attempt(number=fold, held_out=slice(fold * size, (fold + 1) * size))
        for attempt in attempts
        for fold in range(folds)
    ]
    objective = Objective(Stack(starts, device), examples, task)
    loop = TrainingLoop(objective)
    validation_rows = np.stack([start.validation_rows for start in starts])

    def loss_after_training(l2: float) -> Float[np.ndarray, " split"]:
        for _ in loop.run(math.ceil(network.epochs / len(candidates)), np.full(len(starts), l2)):
            pass
        return objective.evaluate(validation_rows).reshape(-1, folds).mean(axis=1)

    # The warm-up is not scored, or the weakest penalty would gain from having had no time to overfit.
    stages = [*[candidates[0]] * WARM_UP_STAGES, *candidates]
    losses = [loss_after_training(l2) for l2 in watch(stages)]
    return candidates[np.argmin(losses[WARM_UP_STAGES:], axis=0)]
