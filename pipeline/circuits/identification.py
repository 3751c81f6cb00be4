"""Work out what somebody else's weights compute, and the parts that their file does not record."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..base.errors import GlassnetError
from ..modular.architectures import build
from ..modular.checkpoints import Checkpoint, load_checkpoint
from ..modular.folding import measure_by_batch
from ..modular.groups import order_of
from ..modular.history import GROKKED_ACCURACY
from ..modular.loss import cross_entropy, losses_and_margins
from ..modular.operations import OPERATIONS, Operation, all_pairs, operation_named
from ..modular.pair_model import PairModel
from .pairs import BATCH
from .settings import Given
from .structure import find_structure, nearest_group_table
from .verdicts import FITS, MOSTLY, beats_guessing

# The usual value comes first.
TRIED: dict[str, list[Any]] = {
    "layer_norm": [False, True],  # one without weights
    "attention_rate": [1.0, 0.0],
    "activation": ["relu", "gelu", "silu", "solu"],
}
POLYNOMIALS = ["a^2+b^2", "a^2+ab+b^2", "a^2+ab+b^2+a", "a^3+ab", "a^3+ab^2+b"]  # Power's
SCREENED_PAIRS, TRIED_PAIRS = 512, 128**2
USUAL = 0.03  # the head start of a usual value, in the sum of two cosines
CLOSE = 10  # losses within this factor do not tell two activations apart


def open_checkpoint(path: Path, given: Given) -> Checkpoint:
    """With the operation and the parts that fit best, where neither the file nor `given` names them."""
    checkpoint = load_checkpoint(path, given.model_dump(exclude_none=True, exclude={"operation"}))
    wanted = operation_named(given.operation, checkpoint.model.modulus) if given.operation else None
    if wanted and wanted.order != checkpoint.model.modulus:
        raise GlassnetError(
            f"{wanted.name} has {wanted.order} elements, and the model in {path.name} has "
            f"{checkpoint.model.modulus}"
        )
    if not checkpoint.unrecorded:
        is_own = wanted is None or np.array_equal(wanted.answers, checkpoint.operation.answers)
        return (
            checkpoint
            if is_own or wanted is None
            else replace(checkpoint, operation=wanted, is_training=None)
        )
    readings = [*_readings(checkpoint)]
    is_settled = wanted is None and "operation" not in checkpoint.unrecorded
    operation = checkpoint.operation if is_settled else identify_operation(readings, wanted)
    model, tried = _best_reading(readings, operation, checkpoint.unrecorded)
    unrecorded = [name for name in checkpoint.unrecorded if name != "operation" or not wanted]
    return replace(checkpoint, model=model, operation=operation, unrecorded=unrecorded, tried=tried)


def _readings(checkpoint: Checkpoint) -> Iterator[PairModel]:
    """The same weights under each value of what the file does not record."""
    model, open_values = checkpoint.model, {x: TRIED[x] for x in TRIED if x in checkpoint.unrecorded}
    for values in product(*open_values.values()):
        reading = build(
            model.modulus, model.shape.model_copy(update=dict(zip(open_values, values, strict=True)))
        )
        reading.load_state_dict(model.state_dict(), strict=False, assign=True)
        yield reading.requires_grad_(False)


def _some(count: int, most: int) -> Tensor:
    return torch.randperm(count, generator=torch.Generator().manual_seed(0))[:most]


def _answers(model: PairModel, tokens: Tensor) -> np.ndarray:
    return measure_by_batch(model, lambda logits: logits.argmax(1), tokens).numpy()


def _named_operations(p: int) -> list[Operation]:
    groups = [f"{family}{n}" for family in "SAD" for n in {3, 4, 5, 6, p // 2} if order_of(family, n) == p]
    return [operation_named(name, p) for name in (*OPERATIONS, *groups, *POLYNOMIALS)]


def identify_operation(readings: list[PairModel], wanted: Operation | None = None) -> Operation:
    """A named operation that fits, or a group in the model's own numbering, or else the nearest named one."""
    p = readings[0].modulus
    tokens, candidates = torch.from_numpy(all_pairs(p)), [wanted] if wanted else _named_operations(p)
    screened = _some(p * p, SCREENED_PAIRS)
    tables, agreement = np.stack([x.answers.ravel()[screened] for x in candidates]), np.zeros(len(candidates))
    rows, variety = tokens.view(p, p, 3)[_some(p, 4)], {}
    for model in readings:
        agreed = (tables == _answers(model, tokens[screened])).sum(1) / (tables >= 0).sum(1).clip(1)
        if (agreement := np.maximum(agreement, agreed)).max() > GROKKED_ACCURACY:
            return candidates[agreement.argmax()]
        # A group's rows hold every answer once.
        variety[model] = np.mean(
            [len(set(row)) / p for row in _answers(model, rows.flatten(0, 1)).reshape(-1, p)]
        )
        if variety[model] == 1:
            break
    answers = _answers(max(variety, key=variety.__getitem__), tokens).reshape(p, p)
    table = nearest_group_table(answers)
    structure = None if table is None else find_structure(table)
    if table is not None and structure and (table == answers).mean() >= max(FITS, agreement.max() - 0.05):
        for same in (x for x in candidates if np.array_equal(x.answers, table)):
            return same
        name = structure.group.name
        if wanted is None or wanted.name == name:
            zero = ", with a zero," * structure.sets_one_apart
            return Operation(name, f"the product of {name}{zero} in the file's own numbering", table, False)
    nearest = agreement.argmax()
    is_near = beats_guessing(agreement[nearest], torch.from_numpy(tables[nearest][tables[nearest] >= 0]))
    return candidates[nearest if is_near else 0]


def _best_reading(
    readings: list[PairModel], operation: Operation, unrecorded: list[str]
) -> tuple[PairModel, dict[str, dict[str, float]]]:
    """And the loss under each other value of what is unrecorded.

    A network still answers rightly under a like activation, or with its values summed rather than averaged,
    and often with a lower loss, as that depends on the logits' scale. But training ends where the loss's
    slope lies along the weights, under its own reading alone.
    """
    pairs = _some(len(operation.labels), TRIED_PAIRS)
    tokens, labels = torch.from_numpy(operation.tokens)[pairs], torch.from_numpy(operation.labels)[pairs]

    @cache
    def accuracy(model: PairModel) -> float:
        return (_answers(model, tokens[:SCREENED_PAIRS]) == labels[:SCREENED_PAIRS].numpy()).mean()

    @cache
    def losses(model: PairModel) -> Tensor:
        return measure_by_batch(model, losses_and_margins, tokens, labels)[:, 0]

    def alignment(model: PairModel) -> float:
        typical = losses(model) <= losses(model).quantile(0.9)  # a few unseen pairs would dominate
        head_start = USUAL * (len(TRIED) - len(_differences(model, readings[0])))
        return head_start + _alignment(model, tokens[typical], labels[typical])

    plain = [x for x in readings if x.shape.layer_norm == readings[0].shape.layer_norm]
    pool = plain if max(map(accuracy, plain)) > GROKKED_ACCURACY else readings
    able = [x for x in pool if accuracy(x) > MOSTLY]
    close = []
    for model in able:
        activations = [x for x in able if _differences(x, model) <= {"activation"}]
        is_able = max(map(accuracy, activations)) >= max(map(accuracy, able)) - 0.01
        if is_able and losses(model).mean() <= CLOSE * min(losses(x).mean() for x in activations):
            close.append(model)
    if (
        readings[0].shape.architecture == "mlp" and readings[0] in close
    ):  # where the slope tells them apart less
        close = [x for x in close if losses(x).mean() <= losses(readings[0]).mean()]
    best = max(close, key=alignment) if len(close) > 1 else [*close, readings[0]][0]
    neighbours = {
        name: [x for x in pool if _differences(x, best) <= {name}] for name in TRIED if name in unrecorded
    }
    return best, {
        name: {str(getattr(x.shape, name)): losses(x).mean().item() for x in others}
        for name, others in neighbours.items()
        if len(others) > 1
    }


def _differences(one: PairModel, other: PairModel) -> set[str]:
    return {name for name in TRIED if getattr(one.shape, name) != getattr(other.shape, name)}


@torch.enable_grad()
def _alignment(model: PairModel, tokens: Tensor, labels: Tensor) -> float:
    """The sum, over the two matrices around the last neurons, of the cosine between weights and descent."""
    weights = [x.requires_grad_() for x in model.neuron_weights]
    losses = (
        cross_entropy(model(x).double(), y).sum()
        for x, y in zip(tokens.split(BATCH), labels.split(BATCH), strict=True)
    )
    parts = (torch.autograd.grad(loss, weights) for loss in losses)
    slopes = reduce(lambda total, part: tuple(map(torch.add, total, part, strict=True)), parts)
    model.requires_grad_(False)
    return -sum(
        torch.cosine_similarity(slope.double().flatten(), weight.flatten(), 0, 1e-100).item()
        for slope, weight in zip(slopes, weights, strict=True)
    )
