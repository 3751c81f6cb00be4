"""Take a model and tables as users hand them over, and give the model back as it came."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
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


def as_table(table: Any, name: str) -> Tensor:
    """(rows, columns), in the type that the numbers came in. One 1-D row becomes a table of one."""
    try:
        tensor = table.detach() if isinstance(table, Tensor) else torch.from_numpy(numbers_of(table))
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
    return tensor


def numbers_of(table: Any) -> np.ndarray:
    array = np.asarray(table).copy()
    if array.dtype == object:  # a DataFrame with columns of several types, or of pandas's nullable ones
        array = np.array(np.where(pd.isna(array), np.nan, array).tolist())
    return array if array.dtype.kind in "bif" or array.dtype == np.uint8 else array.astype(np.float64)


def own_precision(model: nn.Module) -> Tensor:
    """A tensor with the device and the floating-point type of the model's weights."""
    weights = (x for x in chain(model.parameters(), model.buffers()) if x.is_floating_point())
    return next(weights, torch.empty(0, dtype=torch.float64))


def as_floats(table: Any, model: nn.Module, name: str) -> Tensor:
    """For the methods that differentiate with respect to the inputs."""
    return as_table(table, name).to(own_precision(model))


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


def only(kept: Tensor, cells: Tensor) -> Tensor:
    """The bits of the kept cells, and zeros elsewhere.

    Joining two of these with `|` mixes rows of any type, NaN included, quicker than `torch.where` does.
    """
    bits = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[cells.element_size()]
    return cells.view(bits) & -kept.to(bits)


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
