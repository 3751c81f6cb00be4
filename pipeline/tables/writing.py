"""Writing a table as csv, xlsx or Parquet, so that its text stays text."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..base.files import whole_file
from .cells import Cells, matches
from .workbook import write_workbook

PLAIN_NUMBER = (
    r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?$"  # so not 007, or a code that a float would round
)
FORMULA = r"^(?![-+]?[\d.,]*%?$)(?=[-=+@\t\r])"


def as_typed(cells: Cells, *, is_text_file: bool) -> pd.Series:
    """Numbers or dates where that loses nothing, and otherwise the cells' text."""
    filled = cells.filled
    kinds = [] if is_text_file else [pa.date32(), pa.timestamp("ms")]
    if cells.stored_as_number[filled].all() or (
        is_text_file and matches(cells.text, PLAIN_NUMBER)[filled].all()
    ):
        kinds = [pa.int64(), pa.float64(), pa.bool_()]
    for kind in kinds:
        with suppress(pa.ArrowInvalid):
            return cells.text.cast(kind).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return cells.text.to_pandas()


def _write_csv(path: Path, frame: pd.DataFrame) -> None:
    """A spreadsheet would run a cell such as =A1, so it gets an apostrophe."""
    safe = frame.rename(columns=lambda name: re.sub(FORMULA, "'", name))
    for name in [name for name, kind in safe.dtypes.items() if kind == "str"]:
        safe[name] = safe[name].str.replace(re.compile(FORMULA), "'", regex=True)
    with whole_file(path) as draft:
        safe.to_csv(draft, index=False)


def _write_parquet(path: Path, frame: pd.DataFrame) -> None:
    with whole_file(path) as draft:
        frame.to_parquet(draft, index=False)


WRITERS: dict[str, Callable[[Path, pd.DataFrame], None]] = {
    ".csv": _write_csv,
    ".xlsx": lambda path, frame: write_workbook(path, {"Predictions": frame}),
    ".parquet": _write_parquet,
}
