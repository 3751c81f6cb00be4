"""Shapley values of a function or an estimator, on tables that may hold text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ..base.errors import GlassnetError
from .engine import BUDGET, attribute
from .problem import Opaque
from .results import Attribution
from .trees import attribute_trees

Function = Callable[[Any], Any]


def prediction_function(model: Any) -> Function:
    """A classifier's probabilities, an estimator's predictions, or the function itself."""
    function = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(function):
        raise GlassnetError(
            f"the model is a {type(model).__name__}; pass a function, an estimator or a torch module"
        )
    return function


def outputs_of(function: Function, table: Any) -> np.ndarray:
    """(rows, outputs)."""
    try:
        outputs = function(table)
    except Exception as error:
        raise GlassnetError(f"the model fails on these rows: {type(error).__name__}: {error}") from error
    try:
        outputs = np.array(outputs.numpy(force=True) if isinstance(outputs, Tensor) else outputs, np.float64)
    except TypeError, ValueError:
        raise GlassnetError(
            "the model must return numbers; explain its probabilities, not its labels"
        ) from None
    if outputs.shape[:1] != (len(table),):
        raise GlassnetError(
            f"the model turns {len(table)} rows into the shape {outputs.shape}; it must answer row by row"
        )
    return outputs.reshape(len(table), -1)


def attribute_any(model: Any, rows: Any, background: Any, **options: Any) -> Attribution:
    """`engine.attribute` for any model. It gets its rows in the kind of table that the background is."""
    if isinstance(model, nn.Module):
        return attribute(model, rows, background, **options)
    function, own, others = (
        prediction_function(model),
        as_frame(rows, "rows"),
        as_frame(background, "background"),
    )
    if own.shape[1] != others.shape[1]:
        raise GlassnetError(
            f"the rows have {own.shape[1]} columns and the background has {others.shape[1]}; "
            "give both the same columns"
        )
    named = next((table for table in (background, rows) if isinstance(table, pd.DataFrame)), None)
    labels = others.columns if named is None else named.columns
    joined = pd.concat([x.set_axis(labels, axis=1) for x in (others, own)], ignore_index=True)

    def as_given(table: pd.DataFrame) -> Any:
        if named is not None:
            return table
        return torch.tensor(table.to_numpy()) if isinstance(background, Tensor) else table.to_numpy()

    if (
        options.get("players") is None
        and options.get("method") != "sampled"
        and not options.get("interactions")
    ):
        tables = as_given(joined[len(others) :]), as_given(joined[: len(others)])
        if found := attribute_trees(function, *tables, budget=options.get("budget", BUDGET)):
            return found
    lookup = CellLookup(lambda table: outputs_of(function, as_given(table)), joined)
    return attribute(lookup, lookup.codes[len(others) :], lookup.codes[: len(others)], **options)


def as_frame(table: Any, name: str) -> pd.DataFrame:
    """One 1-D row becomes a table of one."""
    if isinstance(table, pd.Series):
        table = table.to_frame().T.infer_objects()
    if not isinstance(table, pd.DataFrame):
        cells = np.atleast_2d(table.numpy(force=True) if isinstance(table, Tensor) else table)
        if cells.ndim > 2:
            raise GlassnetError(f"`{name}` has the shape {cells.shape}; flatten each row")
        table = pd.DataFrame(cells)
    if table.empty:
        raise GlassnetError(f"`{name}` is empty; give at least one row and one column")
    return table


class CellLookup(Opaque):
    """The engine mixes whole numbers, each a cell's rank in its column. This turns them back into cells."""

    def __init__(self, function: Callable[[pd.DataFrame], np.ndarray], table: pd.DataFrame) -> None:
        super().__init__()
        self.function, self.labels = function, table.columns
        codes, self.cells = [], []
        for _, column in table.items():
            own = pd.factorize(column.astype(str) if column.dtype == object else column, True, False)[0]
            if column.dtype == object:  # cells that print alike may still differ, as 1 and "1" do
                own = own.argsort(kind="stable").argsort()
            codes.append(own)
            self.cells.append(column.iloc[np.unique(own, return_index=True)[1]].reset_index(drop=True))
        self.codes = torch.from_numpy(np.column_stack(codes))

    def forward(self, codes: Tensor) -> Tensor:
        pairs = zip(self.cells, codes.numpy().astype(int).T, strict=True)
        columns = (pd.Series(cells.array.take(own), dtype=cells.dtype) for cells, own in pairs)
        table = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(self.labels, axis=1)
        return torch.from_numpy(self.function(table))
