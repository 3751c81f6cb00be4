"""Train one network per split, all at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from ..errors import GlassnetError
from ..validation import Task
from .curves import Curves, OnProgress
from .examples import Examples, output_count
from .mlp import to_model
from .objective import Objective
from .optimizer import Optimizer, learning_rate
from .referee import Referee
from .scalar import train_scalar
from .settings import Network
from .stack import Stack
from .starts import Start
from .weights import Layer, Weights

MAX_BYTES = 2 * 2**30


@dataclass(frozen=True)
class TrainedNetwork:
    model: nn.Sequential  # gives values in the target's units, one log-odds, or one logit per class
    curves: dict[str, list[float]]  # epoch, train_loss and, under early stopping, validation_loss


def train_networks(
    examples: Sequence[Examples],
    network: Network,
    *,
    task: Task,
    classes: int,
    seeds: Sequence[int],
    device: torch.device,
    on_progress: OnProgress | None = None,
) -> list[TrainedNetwork]:
    """One model for each split and its seed. Splits have equally many rows; their columns may differ.

    `on_progress(epoch, epochs, losses)` gets each point of the first model's curves as it is measured.
    """
    outputs = output_count(task, classes)
    _check(examples, network, task, outputs)
    standardize = task == "regression" and network.standardize_target
    scales = [_TargetScale.of(split.targets) if standardize else _TargetScale(0, 1) for split in examples]
    examples = [scale.apply(split) for scale, split in zip(scales, examples, strict=True)]
    curves = [
        Curves(network.epochs, loss_unit=scale.spread**2, on_progress=None if index else on_progress)
        for index, scale in enumerate(scales)
    ]

    def start(split: Examples, seed: int, restart: int) -> Start:
        rows, columns = split.inputs.shape
        return Start(network, rows=rows, columns=columns, outputs=outputs, seed=seed, restart=restart)

    attempts = [
        (split, seed, restart)
        for split, seed in zip(examples, seeds, strict=True)
        for restart in range(network.restarts)
    ]
    objective = Objective(Stack([start(*attempt) for attempt in attempts], network, device), examples, task)
    if network.engine == "torch":
        trained = [objective.stack.layers(winner) for winner in _race(objective, network, curves)]
    else:
        # Every start in pure Python would take minutes. The stack finds the one that ends best, and the
        # scalar network trains that one from its first weights.
        unseen = [Curves(network.epochs, loss_unit=1, on_progress=None) for _ in examples]
        trained = [
            train_scalar(start(*attempts[winner]), split, curve)
            for winner, split, curve in zip(_race(objective, network, unseen), examples, curves, strict=True)
        ]
    return [
        TrainedNetwork(to_model(Weights(scale.undo(layers), network.activation)), curve.points)
        for layers, scale, curve in zip(trained, scales, curves, strict=True)
    ]


@torch.enable_grad()
def _race(objective: Objective, network: Network, curves: Sequence[Curves]) -> list[int]:
    """Train every start of the stack, and give the index of each model's best."""
    stack, starts = objective.stack, objective.stack.starts
    optimizer = Optimizer(stack, network)
    referee = Referee(objective, network, curves)
    batches = []
    for epoch in range(network.epochs):
        if epoch == 0 or not starts[0].full_batch:
            drawn = np.stack([start.draw_batches() for start in starts], axis=1)  # [batch, start, row]
            batches = [objective.batch(rows) for rows in drawn]
        for batch in batches:
            losses = objective.losses(batch, training=True)
            gradient = stack.gradient(losses)
            doubt = losses.detach() if objective.task == "regression" else torch.ones_like(losses)
            optimizer.penalize(gradient, doubt / len(starts[0].train_rows))
            optimizer.step(gradient, learning_rate(network, epoch))
        referee.review(epoch + 1)
        if not referee.running.any():
            break
    return referee.winners()


@dataclass(frozen=True)
class _TargetScale:
    centre: float
    spread: float

    @classmethod
    def of(cls, targets: np.ndarray) -> "_TargetScale":
        return cls(float(targets.mean(dtype=np.float64)), float(targets.std(dtype=np.float64)) or 1.0)

    def apply(self, split: Examples) -> Examples:
        return Examples(split.inputs, (split.targets.astype(np.float64) - self.centre) / self.spread)

    def undo(self, layers: list[Layer]) -> list[Layer]:
        *hidden, last = layers
        return [*hidden, Layer(last.weight * self.spread, last.bias * self.spread + self.centre)]


def _check(examples: Sequence[Examples], network: Network, task: Task, outputs: int) -> None:
    rows = len(examples[0].targets)
    if rows < 3:
        raise GlassnetError(f"{rows} training rows are too few for a network; it needs at least 3")
    if not all(np.isfinite(split.inputs).all() and np.isfinite(split.targets).all() for split in examples):
        raise GlassnetError("the training rows hold missing or infinite values; fill them or leave them out")
    if network.engine == "scalar" and (task == "regression" or outputs > 1):
        raise GlassnetError("the scalar engine only separates two classes; set network.engine=torch")

    widths = [max(split.inputs.shape[1] for split in examples), *network.layers, outputs]
    weights = sum(fan_in * fan_out for fan_in, fan_out in pairwise(widths))
    activations = min(network.batch_size or rows, rows) * sum(widths)
    # float32; weights have gradients, moments and copies, and activations are held before and after each unit.
    needed = 4 * (8 * weights + 3 * activations) * len(examples) * network.restarts
    if needed > MAX_BYTES:
        raise GlassnetError(
            f"a training step of {len(examples) * network.restarts} networks would take {needed / 2**30:.1f} GB "
            f"and the limit is {MAX_BYTES / 2**30:.0f} GB; use a smaller network.batch_size, narrower layers, "
            "or fewer restarts or splits"
        )
