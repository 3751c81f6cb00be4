"""Train one network per split, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from ..errors import GlassnetError
from ..scaling import Scale
from ..validation import Task
from .curves import Curves, OnProgress
from .descent import Descent
from .examples import Examples, output_count
from .l2_search import WatchSearch, choose_l2, fold_count
from .mlp import to_model
from .objective import Objective
from .referee import Referee
from .scalar import train_scalar
from .settings import Network
from .stack import Stack
from .starts import Start
from .weights import Weights

MAX_BYTES = 2 * 2**30


@dataclass(frozen=True)
class TrainedNetwork:
    model: nn.Sequential  # gives one value, one log-odds, or one logit per class
    scale: Scale  # takes that value to the target's units
    curves: dict[str, list[float]]  # epoch, train_loss and, under early stopping, validation_loss
    l2: float  # the penalty that it was trained with: the setting, plus what `l2_search` chose


def train_networks(
    examples: Sequence[Examples],
    network: Network,
    *,
    task: Task,
    classes: int,
    seeds: Sequence[int],
    device: torch.device,
    on_progress: OnProgress | None = None,
    watch_search: WatchSearch = iter,
) -> list[TrainedNetwork]:
    """One model for each split and its seed. Splits have equally many rows; their columns may differ.

    `on_progress(epoch, epochs, losses)` gets each point of the first model's curves as it is measured.
    """
    outputs = output_count(task, classes)
    _check(examples, network, task, outputs)
    standardize = task == "regression" and network.standardize_target
    scales = [Scale.of(split.targets) if standardize else Scale() for split in examples]
    examples = [Examples(x.inputs, scale.apply(x.targets)) for scale, x in zip(scales, examples, strict=True)]
    curves = [
        Curves(network.epochs, loss_unit=scale.spread**2, on_progress=None if index else on_progress)
        for index, scale in enumerate(scales)
    ]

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
        trained = [stack.weights_of(winner) for winner in _race(objective, l2, curves)]
    else:
        # Every start in pure Python would take minutes. The stack finds the one that ends best, and the
        # scalar network trains that one from its first weights.
        winners = _race(
            objective, l2, [Curves(network.epochs, loss_unit=1, on_progress=None) for _ in examples]
        )
        trained = [
            train_scalar(attempts[winner](), curve) for winner, curve in zip(winners, curves, strict=True)
        ]
    return [
        TrainedNetwork(to_model(Weights(layers, network.activation)), scale, curve.points, float(penalty))
        for layers, scale, curve, penalty in zip(trained, scales, curves, l2, strict=True)
    ]


def _race(objective: Objective, l2: np.ndarray, curves: Sequence[Curves]) -> list[int]:
    """Train every start of the stack, and give the index of each model's best."""
    network = objective.stack.network
    referee = Referee(objective, network, curves)
    for epoch in Descent(objective).run(network.epochs, l2.repeat(network.restarts)):
        referee.review(epoch)
        if not referee.running.any():
            break
    return referee.winners()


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
