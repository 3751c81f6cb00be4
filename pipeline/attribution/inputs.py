"""Take a model and tables as users hand them over, and give the model back as it came."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import GlassnetError

Players = Sequence[Sequence[int]]


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode, after which every submodule's mode, the buffers and torch's generator are restored."""
    if not isinstance(model, nn.Module):
        raise GlassnetError(f"the model is a {type(model).__name__}; pass a torch.nn.Module")
    modes = {module: module.training for module in model.modules()}
    buffers = [
        (module, name, buffer, buffer.clone())
        for module in modes
        for name, buffer in module.named_buffers(recurse=False)
    ]
    with torch.random.fork_rng(devices={tensor.device for tensor in model.parameters() if tensor.is_cuda}):
        try:
            model.eval()
            yield
        finally:
            model.train(modes[model])  # an overridden `train` may do more than set the flags
            for module, training in modes.items():
                module.training = training
            for module, name, buffer, before in buffers:
                if not torch.equal(buffer, before):
                    buffer.data = before
                setattr(module, name, buffer)


def as_table(table: Any, model: nn.Module, name: str) -> Tensor:
    """(rows, columns) on the model's device and in its precision. One 1-D row becomes a table of one."""
    try:
        tensor = table.detach() if isinstance(table, Tensor) else torch.from_numpy(_numbers(table))
    except (TypeError, ValueError) as error:
        raise GlassnetError(
            f"`{name}` must hold numbers only; encode it as for the model ({error})"
        ) from error
    tensor = torch.atleast_2d(tensor)
    if tensor.ndim > 2:
        raise GlassnetError(
            f"`{name}` has the shape {tuple(tensor.shape)}; "
            "flatten each row, and put nn.Unflatten before the model"
        )
    if tensor.numel() == 0:
        raise GlassnetError(f"`{name}` is empty; give at least one row and one column")
    like = next((t for t in chain(model.parameters(), model.buffers()) if t.is_floating_point()), None)
    if like is None:
        tensor = tensor if tensor.is_floating_point() else tensor.double()
    elif tensor.is_floating_point() or not any(isinstance(part, nn.Embedding) for part in model.modules()):
        tensor = tensor.to(like)
    else:
        tensor = tensor.to(like.device)  # tokens stay integers
    if not tensor.isfinite().all():
        raise GlassnetError(f"`{name}` holds missing or infinite values; fill them in as for training")
    return tensor


def _numbers(table: Any) -> np.ndarray:
    array = np.array(table, order="C")
    return array if array.dtype.kind in "if" else array.astype(np.float64)


def column_owners(players: Players | None, columns: int) -> np.ndarray:
    """The player that each column belongs to. Without `players`, each column is its own."""
    if players is None:
        return np.arange(columns)
    listed = [column for group in players for column in group]
    if sorted(listed) != list(range(columns)) or not all(len(group) for group in players):
        raise GlassnetError(
            f"`players` must list each of the columns 0 to {columns - 1} exactly once, "
            "in groups that are not empty"
        )
    return np.repeat(np.arange(len(players)), [len(group) for group in players])[np.argsort(listed)]


def call(model: nn.Module, inputs: Tensor) -> Tensor:
    """The model's outputs as (rows, outputs)."""
    outputs = model(inputs)
    if not isinstance(outputs, Tensor):
        raise GlassnetError(f"the model returns a {type(outputs).__name__}; wrap it to return one tensor")
    if len(inputs) > 1 and outputs.shape[:1] != inputs.shape[:1]:
        raise GlassnetError(
            f"the model turns {len(inputs)} rows into the shape {tuple(outputs.shape)}; "
            "it must answer row by row"
        )
    return outputs.reshape(len(inputs), -1)
