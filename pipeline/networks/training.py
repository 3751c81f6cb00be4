"""Train one network per split, all at once."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from ..base.errors import GlassnetError
from ..base.scaling import Scale
from ..base.settings import Task
from .l2_search import WatchSearch, choose_l2, fold_count
from .loop import EarlyStopping, LossLog, OnCurves, TrainingLoop
from .models import Examples, TrainedNetwork, Weights, output_count
from .scalar import train_scalar
from .settings import Network
from .stack import Objective, Stack, Start

MAX_BYTES = 2 * 2**30


def train_networks(
    examples: Sequence[Examples],
    network: Network,
    *,
    task: Task,
    classes: int,
    seeds: Sequence[int],
    device: torch.device,
    on_progress: OnCurves | None = None,
    watch_search: WatchSearch = iter,
) -> list[TrainedNetwork]:
    """One model for each split and its seed. Splits have equally many rows; their columns may differ.

    `on_progress` gets the first model's curves each time that they grow.
    """
    outputs = output_count(task, classes)
    _check(examples, network, task, outputs)
    standardize = task == "regression" and network.standardize_target
    scales = [Scale.of(split.targets) if standardize else Scale() for split in examples]
    examples = [Examples(x.inputs, scale.apply(x.targets)) for scale, x in zip(scales, examples, strict=True)]
    curves = [LossLog(scale.spread**2, None if index else on_progress) for index, scale in enumerate(scales)]

    l2 = choose_l2(
        examples, network, task=task, outputs=outputs, seeds=seeds, device=device, watch=watch_search
    )
    held_out = slice(_validation_count(network, len(examples[0].targets)))
    attempts = [
        partial(Start, network, split, outputs=outputs, seed=seed, number=restart, held_out=held_out)
        for split, seed in zip(examples, seeds, strict=True)
        for restart in range(network.restarts)
    ]
    stack = Stack([start() for start in attempts], device)
    objective = Objective(stack, examples, task)
    if network.engine == "torch":
        trained = [stack.weights_of(winner) for winner in _train_starts(objective, l2, curves)]
    else:
        # Every start in pure Python would take minutes. The stack finds the one that ends best, and the
        # scalar network trains that one from its first weights.
        winners = _train_starts(objective, l2, [LossLog() for _ in examples])
        trained = [
            train_scalar(attempts[winner](), curve) for winner, curve in zip(winners, curves, strict=True)
        ]
    return [
        TrainedNetwork(Weights(layers, network.activation), scale, curve.points)
        for layers, scale, curve in zip(trained, scales, curves, strict=True)
    ]


def _train_starts(objective: Objective, l2: np.ndarray, curves: Sequence[LossLog]) -> list[int]:
    """Train every start of the stack, and give the index of each model's best."""
    network = objective.stack.network
    stopping = EarlyStopping(objective, network, curves)
    for epoch in TrainingLoop(objective).run(network.epochs, l2.repeat(network.restarts)):
        stopping.review(epoch)
        if not stopping.running.any():
            break
    return stopping.winners()


def _validation_count(network: Network, rows: int) -> int:
    return min(max(round(rows * network.validation_fraction), 1), rows - 2) if network.early_stopping else 0


def _fits_float32(targets: np.ndarray) -> bool:
    """Whether squared errors stay in range, and rounding stays under a thousandth of the spread."""
    scale = Scale.of(targets)
    return 1e-15 < scale.spread < 1e15 and abs(scale.centre) < 1e4 * scale.spread


def _check(examples: Sequence[Examples], network: Network, task: Task, outputs: int) -> None:
    rows = len(examples[0].targets)
    if rows < 3:
        raise GlassnetError(f"{rows} training rows are too few for a network; it needs at least 3")
    if not all(np.isfinite(split.inputs).all() and np.isfinite(split.targets).all() for split in examples):
        raise GlassnetError("the training rows hold missing or infinite values; fill them or leave them out")
    if task == "regression" and not (network.standardize_target or _fits_float32(examples[0].targets)):
        raise GlassnetError(
            "this recipe trains on the raw target, whose unit or origin is too far out for a network's "
            "arithmetic; set network.standardize_target=true"
        )
    if network.engine == "scalar" and (task == "regression" or outputs > 1):
        raise GlassnetError("the scalar engine only separates two classes; set network.engine=torch")

    widths = [max(split.inputs.shape[1] for split in examples), *network.layers, outputs]
    weights = sum(fan_in * fan_out for fan_in, fan_out in pairwise(widths))
    activations = min(network.batch_size or rows, rows) * sum(widths)
    starts = len(examples) * max(network.restarts, fold_count(rows) if network.l2_search else 1)
    # In float32. Weights come with gradients, moments and copies; activations with gradients and masks.
    needed = 4 * (8 * weights + 3 * activations) * starts
    if needed > MAX_BYTES:
        raise GlassnetError(
            f"training {starts} such networks together would take {needed / 2**30:.1f} GB, over the limit "
            f"of {MAX_BYTES // 2**30} GB; use a smaller network.batch_size, narrower layers, "
            "or fewer restarts or splits"
        )
