"""Train one network per split, all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from scipy.linalg import block_diag

from ..base.errors import GlassnetError
from ..base.scaling import Scale
from ..base.settings import Task
from .blending import blended
from .l2_search import WatchSearch, choose_l2, fold_count
from .loop import EarlyStopping, LossLog, OnCurves, TrainingLoop
from .models import Examples, Layer, TrainedNetwork, Weights, output_count
from .ramps import MOST_RAMPS, RampBasis
from .scalar import train_scalar
from .scores import merits
from .settings import Network
from .stack import Objective, Stack, Start

MAX_BYTES = 2 * 2**30  # for the starts of one split
STACK_BYTES = 2**24  # with ramps, the weights outweigh the arithmetic, and must stay in the cache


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
    test: Examples | None = None,
) -> list[TrainedNetwork]:
    """One model for each split and its seed. Splits with equally many rows train together.

    `on_progress` gets the first model's curves each time that they grow. If it holds out no rows of its
    own, they include its loss on `test`.
    """
    outputs, trained = output_count(task, classes), dict[int, TrainedNetwork]()
    for split in examples:
        _check(split, network, task, outputs)
    for places in _stacks(examples, network, outputs):
        together = _train_together(
            [examples[place] for place in places],
            [seeds[place] for place in places],
            network,
            task,
            outputs,
            torch.device("cpu") if network.has_ramps else device,
            on_progress if 0 in places else None,
            watch_search,
            test if 0 in places else None,
        )
        trained |= dict(zip(places, together, strict=True))
    return [trained[place] for place in range(len(examples))]


def _train_together(
    examples: Sequence[Examples],
    seeds: Sequence[int],
    network: Network,
    task: Task,
    outputs: int,
    device: torch.device,
    on_progress: OnCurves | None,
    watch_search: WatchSearch,
    test: Examples | None,
) -> list[TrainedNetwork]:
    standardize = task == "regression" and network.standardize_target
    scales = [Scale.of(split.targets) if standardize else Scale() for split in examples]
    floors = [_floor(split.targets) if task == "regression" and network.floor else None for split in examples]
    examples = [replace(x, targets=scale.apply(x.targets)) for scale, x in zip(scales, examples, strict=True)]
    bases = [RampBasis.fit(x.inputs, network.ramps) if network.has_ramps else None for x in examples]
    attempts = [
        partial(Start, network, split, outputs=outputs, seed=seed, basis=basis)
        for split, seed, basis in zip(examples, seeds, bases, strict=True)
    ]
    l2 = choose_l2(examples, network, attempts, task=task, device=device, watch=watch_search)

    rows, members = len(examples[0].targets), network.members
    size = _validation_count(network, rows)
    firsts = [min(member * size, member * (rows - size) // max(members - 1, 1)) for member in range(members)]
    starts = [
        partial(attempt, number=number, held_out=slice(first, first + size))
        for attempt in attempts
        for number, first in enumerate(np.repeat(firsts, network.restarts))
    ]
    stack = Stack([start() for start in starts], device)
    objective = Objective(stack, examples, task)
    curves = [LossLog(scale.spread**2) for scale in scales for _ in range(members)]
    curves[0].on_progress = on_progress
    if test and not network.early_stopping:
        test = replace(test, targets=scales[0].apply(test.targets)) if standardize else test
        curves[0].test_loss = partial(_loss_on, test, task, network, bases[0])
    if network.engine == "torch":
        trained = [stack.weights_of(winner) for winner in _train_starts(objective, l2, curves)]
    else:
        # Every start in pure Python would take minutes. The stack finds the one that ends best, and the
        # scalar network trains that one from its first weights.
        winners = _train_starts(objective, l2, [LossLog() for _ in examples])
        trained = [train_scalar(starts[x](), curve) for x, curve in zip(winners, curves, strict=True)]
    networks = []
    for place, (scale, basis, floor) in enumerate(zip(scales, bases, floors, strict=True)):
        own = trained[place * members :][:members]
        weights = Weights(_mean_of(own), network.activation, basis.knots if basis else [])
        if task == "regression" and network.blends:
            weights = blended(weights, own, stack.starts[:: network.restarts][place * members :][:members])
        networks.append(TrainedNetwork(weights, scale, curves[place * members].points, floor))
    return networks


def _loss_on(
    rows: Examples, task: Task, network: Network, basis: RampBasis | None, layers: list[Layer]
) -> float:
    model = TrainedNetwork(Weights(layers, network.activation, basis.knots if basis else []))
    if task == "regression":
        return float(np.mean((model.predict(rows.inputs) - rows.targets) ** 2))
    return float(-merits(model.predict_proba(rows.inputs), rows.targets, task).mean())


def _train_starts(objective: Objective, l2: np.ndarray, curves: Sequence[LossLog]) -> list[int]:
    """Train every start of the stack, and give the index of each member's best."""
    network = objective.stack.network
    stopping, loop = EarlyStopping(objective, network, curves), TrainingLoop(objective)
    for epoch in loop.run(network.epochs, l2.repeat(network.members * network.restarts)):
        stopping.review(epoch)
        loop.optimizer.unexplained[:, 0, 0] = torch.from_numpy(stopping.unexplained)
        if not stopping.running.any():
            break
    return stopping.winners()


def _mean_of(members: Sequence[list[Layer]]) -> list[Layer]:
    """One network, with the members' hidden units side by side, whose output is the mean of theirs."""
    joined = []
    for depth, layers in enumerate(zip(*members, strict=True)):
        weights = [layer.weight for layer in layers]
        weight = block_diag(*weights) if depth else np.vstack(weights)
        joined.append(Layer(weight, np.concatenate([layer.bias for layer in layers])))
    last = joined.pop()
    means = (np.mean(np.split(each, len(members)), axis=0) for each in (last.weight, last.bias))
    return [*joined, Layer(*means)]


def _floor(targets: np.ndarray) -> float | None:
    """For a target that is never negative: zero, or its lowest value if a long tail starts near zero."""
    lowest = float(targets.min())
    if lowest < 0:
        return None
    scale = Scale.of(targets)
    return lowest if lowest < scale.spread and np.mean(scale.apply(targets) ** 3) > 1 else 0.0


def _validation_count(network: Network, rows: int) -> int:
    return min(max(round(rows * network.validation_fraction), 1), rows - 2) if network.early_stopping else 0


def _fits_float32(targets: np.ndarray) -> bool:
    """Whether squared errors stay in range, and rounding stays under a thousandth of the spread."""
    scale = Scale.of(targets)
    return 1e-15 < scale.spread < 1e15 and abs(scale.centre) < 1e4 * scale.spread


def _check(split: Examples, network: Network, task: Task, outputs: int) -> None:
    if (rows := len(split.targets)) < 3:
        raise GlassnetError(f"{rows} training rows are too few for a network; it needs at least 3")
    if not (np.isfinite(split.inputs).all() and np.isfinite(split.targets).all()):
        raise GlassnetError("the training rows hold missing or infinite values; fill them or leave them out")
    if task == "regression" and not (network.standardize_target or _fits_float32(split.targets)):
        raise GlassnetError(
            "this recipe trains on the raw target, whose unit or origin is too far out for a network's "
            "arithmetic; set network.standardize_target=true"
        )
    if network.engine == "scalar" and (task == "regression" or outputs > 1):
        raise GlassnetError("the scalar engine only separates two classes; set network.engine=torch")


def _stacks(examples: Sequence[Examples], network: Network, outputs: int) -> Iterator[list[int]]:
    """The places of the splits that train together."""
    sizes = np.array([len(split.targets) for split in examples])
    rows, columns = sizes.max(), max(split.inputs.shape[1] for split in examples)
    widths = [columns, *network.layers, outputs]
    weights = sum(fan_in * fan_out for fan_in, fan_out in pairwise(widths))
    weights += network.has_ramps * min(columns * network.ramps, max(columns, MOST_RAMPS)) * widths[1]
    activations = min(network.batch_size or rows, rows) * sum(widths)
    starts = max(network.members * network.restarts, fold_count(rows) if network.l2_search else 1)
    # In float32. Weights come with gradients, moments and copies; activations with gradients and masks.
    needed = 4 * (8 * weights + 3 * activations) * starts
    if needed > MAX_BYTES:
        raise GlassnetError(
            f"training {starts} such networks together would take {needed / 2**30:.1f} GB, over the limit "
            f"of {MAX_BYTES // 2**30} GB; use a smaller network.batch_size, narrower layers, "
            "or fewer restarts or members"
        )
    for size in dict.fromkeys(sizes):
        places = np.flatnonzero(sizes == size)
        count = min(
            len(places), -(-len(places) * needed // (STACK_BYTES if network.has_ramps else MAX_BYTES))
        )
        yield from (part.tolist() for part in np.array_split(places, count))
