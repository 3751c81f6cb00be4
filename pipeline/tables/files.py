"""From a file of any supported format to sheets of cells."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError

from ..base.errors import GlassnetError
from .cells import Cells, Sheet
from .delimited import read_delimited
from .limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, check_limit, check_shape
from .settings import Reading
from .spreadsheets import check_workbook_size, read_sheets

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, CalamineError, pa.ArrowException, OSError)


def read_file(path: Path, target: str, reading: Reading) -> Iterator[Sheet]:
    """Every sheet of the file. The first bytes name the format, since exports often have the wrong suffix."""
    if not path.is_file():
        raise GlassnetError("there is no such file; check the path")
    check_limit(path.stat().st_size, MAX_FILE_BYTES, "bytes", "save fewer rows or columns")
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == b"PK\x03\x04":
            check_workbook_size(path)
            yield from read_sheets(path, reading.sheet)
        elif signature == b"\xd0\xcf\x11\xe0":
            yield from read_sheets(path, reading.sheet)
        elif signature == b"PAR1":
            yield _read_parquet(path)
        elif signature and path.suffix.lower() in (".xlsx", ".parquet"):
            raise GlassnetError(f"it is damaged, or is not a {path.suffix} file; save it again")
        elif signature.startswith(b"<") and path.suffix.lower() == ".xls":
            raise GlassnetError("it is a web page named .xls; open it in Excel and save it as xlsx")
        elif signature:
            yield read_delimited(path, target, reading)
    except PermissionError:
        raise GlassnetError("it may not be read; close it in other programs, or change its rights") from None
    except DAMAGE as error:
        raise GlassnetError(f"it is damaged or has a password ({error}); save it again") from error


def _read_parquet(path: Path) -> Sheet:
    with pyarrow.parquet.ParquetFile(path) as file:
        facts = file.metadata
        check_shape(facts.num_rows, facts.num_columns)
        size = sum(facts.row_group(group).total_byte_size for group in range(facts.num_row_groups))
        check_limit(size, MAX_UNPACKED_BYTES, "bytes unpacked", "save fewer rows or columns")
        table = file.read()
    # An index that pandas stored has no name of its own.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    columns = [Cells.from_arrow(values, np.arange(1, len(table) + 1)) for values in table.columns]
    return _under_names(names, columns, "Read as Parquet.")


def read_frame(frame: pd.DataFrame) -> Sheet:
    check_shape(*frame.shape)
    if frame.empty:
        raise GlassnetError("it is empty")
    columns = [Cells.from_series(column) for _, column in frame.items()]
    return _under_names(
        [*map(str, frame.columns)], columns, "Read from a DataFrame, whose rows count from 1."
    )


def _under_names(names: list[str], columns: list[Cells], note: str) -> Sheet:
    """The names become a header in row 0."""
    headers = (Cells.from_arrow(pa.array([name], pa.string()), np.zeros(1, int)) for name in names)
    return Sheet([*map(Cells.joined, headers, columns, strict=True)], [note])
