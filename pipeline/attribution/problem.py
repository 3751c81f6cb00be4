"""What is to be explained: a model, rows, a background and players, as users hand them over."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ..base.errors import GlassnetError
from .mlp import FirstLayer, Linear, PlainMlp, read_mlp
from .plans import PASS_WORK, chunks

Players = Sequence[Sequence[int]]

# Numbers in one layer of one batch: on a CPU, two such layers fit in a core's own cache.
CPU_BLOCK = 2**17
ACCELERATOR_BLOCK = 2**24
# A model that is not read as an MLP is taken to make this many passes over each input and unit.
UNKNOWN_PASSES = 4
OPAQUE_BLOCK, OPAQUE_CELL_WORK = 2**21, 2500
TRIED_ROWS = 8


class Opaque(nn.Module):
    """A model whose work cannot be read from its parameters."""


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode, after which every submodule's mode, the buffers and torch's generator are restored."""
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


@dataclass(frozen=True)
class Problem:
    """Use it under `evaluating`."""

    model: nn.Module
    rows: Tensor  # (rows, columns)
    background: Tensor  # (background rows, columns)
    owners: np.ndarray  # (columns,): each column's player
    mlp: PlainMlp | None

    @staticmethod
    def of(model: nn.Module, rows: Any, background: Any, players: Players | None) -> Problem:
        rows, background = as_table(rows, "rows"), as_table(background, "background")
        if rows.shape[1] != background.shape[1]:
            raise GlassnetError(
                f"the rows have {rows.shape[1]} columns and the background has {background.shape[1]}; "
                "give both the same columns"
            )
        rows, background = _in_accepted_type(model, rows, background)
        # The algorithms for MLPs multiply absent cells by zero, which only finite numbers survive.
        is_plain = rows.dtype in (torch.float32, torch.float64) and all(
            table.isfinite().all() for table in (rows, background)
        )
        mlp = read_mlp(model) if is_plain else None
        return Problem(model, rows, background, column_owners(players, rows.shape[1]), mlp)

    def check(self) -> None:
        """Refuse, before any work, a model for which coalitions have no values."""
        check_finite(self.base_values)
        check_finite(self.outputs_on(self.rows))
        _check_rows_stand_alone(self.model, torch.cat([self.rows[:TRIED_ROWS], self.background[:TRIED_ROWS]]))

    @cached_property
    def players(self) -> int:
        return int(self.owners.max()) + 1

    def by_player(self, values: Tensor, dim: int) -> Tensor:
        """Sum each player's columns, which lie along `dim`."""
        shape = list(values.shape)
        shape[dim] = self.players
        return values.new_zeros(shape).index_add_(dim, torch.from_numpy(self.owners), values)

    def terms(self, first: FirstLayer, table: Tensor, units: slice = slice(None)) -> Tensor:
        """(rows, players, units): what each player adds to the first layer's results."""
        if isinstance(first, Linear) and self._has_a_player_for_each_column:  # at a third of the cost
            return table[:, :, None] * first.entries[:, units]
        places, shares = first.locate(table)
        order, sizes = np.argsort(self.owners, kind="stable"), np.bincount(self.owners)
        bags = np.arange(len(table))[:, None] * len(order) + sizes.cumsum() - sizes
        return nn.functional.embedding_bag(
            places[:, order].flatten(),
            first.entries[:, units].contiguous(),
            torch.tensor(bags.ravel() * places.shape[2], device=table.device),
            mode="sum",
            per_sample_weights=shares[:, order].flatten(),
        ).unflatten(0, bags.shape)

    @cached_property
    def _has_a_player_for_each_column(self) -> bool:
        return np.array_equal(self.owners, np.arange(len(self.owners)))

    @property
    def pairs(self) -> int:
        return len(self.rows) * len(self.background)

    def outputs_on(self, table: Tensor) -> np.ndarray:
        """(rows, outputs)."""
        outputs = [call(self.model, table[part].clone()).detach() for part in chunks(len(table), self.batch)]
        return torch.cat(outputs).cpu().double().numpy()

    @cached_property
    def background_outputs(self) -> np.ndarray:
        return self.outputs_on(self.background)

    @cached_property
    def base_values(self) -> np.ndarray:
        return self.background_outputs.mean(axis=0)

    @cached_property
    def batch(self) -> int:
        """How many mixed rows to evaluate at once."""
        if isinstance(self.model, Opaque):  # each call may cost milliseconds
            return OPAQUE_BLOCK // max(self.rows.shape[1], 16)
        block = CPU_BLOCK if self.rows.is_cpu else ACCELERATOR_BLOCK
        width = self.mlp.width if self.mlp else max(self.rows.shape[1], *self._layer_widths, 32) // 2
        return max(256, block // width)

    @cached_property
    def evaluation_work(self) -> int:
        """The cost of the model's output on one mixed row."""
        if self.mlp:
            return self.mlp.work
        if isinstance(self.model, Opaque):
            return OPAQUE_CELL_WORK * (self.rows.shape[1] + 10)
        weights = sum(parameter.numel() for parameter in self.model.parameters())
        return weights + UNKNOWN_PASSES * PASS_WORK * (self.rows.shape[1] + sum(self._layer_widths))

    @property
    def _layer_widths(self) -> list[int]:
        return [len(parameter) for parameter in self.model.parameters() if parameter.ndim > 1]


def _in_accepted_type(model: nn.Module, rows: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
    """The tables as they came if the model takes them so, and otherwise in the precision of its weights."""
    own = own_precision(model)
    device = next(chain(model.parameters(), model.buffers()), rows).device
    failures = []
    for dtype in torch.promote_types(rows.dtype, background.dtype), own.dtype:
        try:
            call(model, torch.cat([x[:TRIED_ROWS].to(device, dtype) for x in (rows, background)]))
        except (RuntimeError, TypeError, IndexError) as error:
            failures.append(f"as {str(dtype).removeprefix('torch.')}, {error}")
        else:
            return rows.to(device, dtype), background.to(device, dtype)
    raise GlassnetError(
        f"the model fails on rows of {rows.shape[1]} columns: {'; '.join(dict.fromkeys(failures))}"
    )


def check_finite(numbers: np.ndarray) -> None:
    if not np.isfinite(numbers).all():
        raise GlassnetError(
            "the model's output is NaN or infinite on the rows, the background or a mix of the two; "
            "check its weights, and that missing values are filled in and inputs scaled as in training"
        )


def _check_rows_stand_alone(model: nn.Module, rows: Tensor) -> None:
    """A coalition has a value only if a row's output is the same on every call and in every batch."""
    alone = call(model, rows.clone()).detach().double()
    in_company = call(model, torch.cat([rows, rows[:1].expand_as(rows)])).detach()[: len(rows)].double()
    rounding = torch.finfo(rows.dtype if rows.is_floating_point() else torch.float32).eps
    if (alone - in_company).abs().max() > max(1e-3, 8 * rounding) * max(0.01, float(alone.abs().max())):
        raise GlassnetError(
            "in evaluation mode, the model's output for a row is random or depends on the other rows in its "
            "batch; switch off dropout there, and let batch normalization keep running statistics"
        )
