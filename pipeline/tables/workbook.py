"""Writing xlsx workbooks whose bytes depend on their content alone."""

import math
import re
import tempfile
from datetime import datetime
from itertools import compress
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from ..base.errors import GlassnetError
from ..base.files import whole_file

CREATED = datetime(1980, 1, 1)
MAX_TITLE_LENGTH = 31


def write_workbook(path: Path, sheets: dict[str, pd.DataFrame]) -> None:
    """One sheet for each frame, without its index. Text is never taken for a formula or a link."""
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True, "constant_memory": True}
    # Rows go to scratch files as they are written. Those lie beside the workbook, as they are as private.
    with whole_file(path) as draft, tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch:
        book = Workbook(draft, options | {"tmpdir": scratch})
        book.set_properties({"author": "glassnet", "created": CREATED})
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            _fill(book.add_worksheet(_title(name, list(book.sheetnames))), frame, bold)
        try:
            book.close()
        except FileCreateError as error:  # XlsxWriter hides a full disk in an error of its own
            raise error.args[0] from None


def _title(name: str, taken: list[str]) -> str:
    """The nearest title that Excel allows."""
    title = stem = re.sub(r"[\\/*?:\[\]\x00-\x1f]", "_", name)[:MAX_TITLE_LENGTH].strip("'") or "_"
    copies = 1
    while title.lower() in map(str.lower, taken):
        copies += 1
        title = f"{stem[: MAX_TITLE_LENGTH - 4]} {copies}"
    return title


def _fill(sheet: Worksheet, frame: pd.DataFrame, bold: Format) -> None:
    # XlsxWriter would skip the cells beyond Excel's limits without a word.
    if len(frame) > sheet.xls_rowmax - 1 or frame.shape[1] > sheet.xls_colmax:
        raise GlassnetError(
            f'the sheet "{sheet.name}" would have {len(frame):,} rows and {frame.shape[1]:,} columns, '
            "more than Excel holds; explain fewer rows"
        )
    sheet.freeze_panes(1, 0)
    for place, (name, column) in enumerate(frame.items()):
        sheet.write_string(0, place, str(name), bold)
        shown = [] if column.dtype.kind == "f" else column.head(200).tolist()
        longest = max(len(str(value)) for value in [name, *shown])
        sheet.set_column(place, place, min(max(longest + 2, 12), 60))
    rows = zip(frame.itertuples(index=False, name=None), frame.notna().to_numpy().tolist(), strict=True)
    for row, (values, known) in enumerate(rows, start=1):
        for place, value in compress(enumerate(values), known):
            if _needs_text(value):
                sheet.write_string(row, place, str(value))
            else:
                sheet.write(row, place, value)


def _needs_text(value: object) -> bool:
    """Excel has no infinity, and no dates before 1900."""
    if isinstance(value, datetime):
        return value.year < 1900
    return isinstance(value, str) or value in (math.inf, -math.inf)
