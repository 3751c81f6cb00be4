"""The column to predict, and whether that is regression or classification."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.errors import GlassnetError
from ..base.settings import Task
from .cells import Cells
from .conventions import Conventions
from .formats import ColumnKind
from .inference import FEW_VALUES, TooManyCategories, infer_column
from .limits import MAX_CLASSES, MIN_ROWS
from .names import counted, option
from .outliers import doubts_on, suspected_marker, wild_cells
from .table import ColumnNote, Doubt, LabelType

CLASS_NAME = re.compile(r"(^|[\W_])(class|label|category|type|species|digit)$", re.IGNORECASE)


@dataclass(frozen=True)
class Target:
    task: Task
    values: np.ndarray  # of the rows where it is known
    known: np.ndarray
    classes: list[str]
    note: ColumnNote
    wild: int = 0  # rows that do not count as known, as their target can be no measurement


def read_target(name: str, cells: Cells, conventions: Conventions, forced: ColumnKind | None) -> Target:
    task = conventions.reading.task
    try:
        kind = "category" if task == "classification" else forced
        column = infer_column(name, cells, conventions, kind, merge_spellings=not forced)
    except TooManyCategories as many:
        raise _too_many_classes(name, many.count, len(cells.rows), many.remarks) from None
    format, values, remarks = column.format, column.values, column.remarks
    known = ~np.asarray(pd.isna(values))
    _check_enough(name, known)
    if format.kind == "date":
        raise GlassnetError(f'the target "{name}" holds dates; choose a column of numbers or classes')
    if format.kind == "category" and task == "regression":
        raise GlassnetError(
            f'task=regression needs numbers, but the target "{name}" holds text; '
            + "; ".join(remarks or [f"one cell is {cells.quote(known)}"])
            + "; correct the cells, or give task=classification"
        )
    if format.kind == "category":
        return _classification(name, pd.Categorical(values)[known], known, remarks)

    numbers = np.asarray(values)[known]
    distinct = np.unique(numbers)
    if len(distinct) == 1:
        raise GlassnetError(f'the target "{name}" is {distinct[0]:g} in every row; choose one that varies')
    if task == "auto" and not forced and (distinct % 1 == 0).all():
        if len(distinct) == 2 or (CLASS_NAME.search(name) and len(distinct) <= MAX_CLASSES):
            labels = pd.Categorical(numbers).rename_categories(lambda value: str(int(value)))
            return _classification(name, labels, known, [*remarks, "task=regression reads them as amounts"])
        if len(distinct) <= FEW_VALUES:
            remarks.append(f"if its {len(distinct)} values are classes, give task=classification")
    doubts, wild = doubts_on(numbers, cells.rows[known]), wild_cells(numbers, cells.rows[known])
    if wild and wild.is_certain and not forced and not suspected_marker(numbers):
        # One such value would decide the score and the training alone.
        doubts = [Doubt(f"{wild.remark}, and was left out; {option('numbers', name)} keeps it")]
        known[np.flatnonzero(known)[wild.places]] = False
    note = ColumnNote.of(name, "target", False, ["the target, a number to predict", *remarks, *doubts])
    return Target("regression", np.asarray(values)[known], known, [], note, len(numbers) - int(known.sum()))


def label_type(classes: list[str], cells: Cells, *, is_text_file: bool) -> LabelType:
    """As pandas would read the column, unless that loses something, as it would of 007."""
    if {label.casefold() for label in classes} == {"true", "false"}:
        return "boolean"
    spelled_as_numbers = all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", label) for label in classes)
    return "number" if spelled_as_numbers and (is_text_file or cells.stored_as_number.all()) else "text"


def _check_enough(name: str, known: np.ndarray) -> None:
    if len(known) and not known.any():
        raise GlassnetError(
            f'the target "{name}" has no values; if it holds formulas, open and save the workbook first'
        )
    if known.sum() < MIN_ROWS:
        raise GlassnetError(
            f'too few rows: it has {counted(known.sum(), "row")} with a value of "{name}", '
            f"and training needs at least {MIN_ROWS}"
        )


def _classification(name: str, labels: pd.Categorical, known: np.ndarray, remarks: list[str]) -> Target:
    classes = list(labels.categories)
    if len(classes) == 1:
        raise GlassnetError(f'the target "{name}" has a single class, "{classes[0]}"; it needs two or more')
    if len(classes) > min(MAX_CLASSES, len(labels) / 2):
        raise _too_many_classes(name, len(classes), len(labels), remarks)
    codes = labels.codes.astype(np.int64)
    if (counts := np.bincount(codes)).min() == 1:
        remarks = [
            *remarks,
            f'the class "{classes[counts.argmin()]}" has one row only, so it is never tested',
        ]
    remarks = [f"the target, with {len(classes)} classes", *remarks]
    return Target("classification", codes, known, classes, ColumnNote.of(name, "target", False, remarks))


def _too_many_classes(name: str, classes: int, rows: int, remarks: list[str]) -> GlassnetError:
    return GlassnetError(
        f'the target "{name}" has {classes:,} classes in {rows:,} rows, and the limit is {MAX_CLASSES}, '
        "with two rows a class on average; "
        + "; ".join([*remarks, "merge rare classes, or choose another target"])
    )
