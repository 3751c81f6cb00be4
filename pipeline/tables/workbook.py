"""Writing xlsx workbooks whose bytes depend on their content alone."""

import math
import re
import zipfile
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from ..files import whole_file

EPOCH = datetime(1980, 1, 1)  # the earliest time that a zip file can hold
MAX_TITLE_LENGTH = 31
# Characters that XML cannot hold, and text that would be mistaken for Excel's escape for them.
NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, sheets: dict[str, pd.DataFrame]) -> None:
    """One sheet for each frame, without its index. Text is never taken for a formula."""
    book = Workbook(write_only=True)
    book.properties.creator = "glassnet"
    book.properties.created = book.properties.modified = EPOCH
    for name, frame in sheets.items():
        _fill(book.create_sheet(_title(name, book.sheetnames)), frame)
    stamped = BytesIO()
    # Workbook.save would set the time of modification.
    ExcelWriter(book, zipfile.ZipFile(stamped, "w")).save()
    with (
        whole_file(path) as draft,
        zipfile.ZipFile(stamped) as source,
        zipfile.ZipFile(draft, "w") as archive,
    ):
        for part in source.namelist():
            archive.writestr(zipfile.ZipInfo(part), source.read(part), zipfile.ZIP_DEFLATED, compresslevel=3)


def _title(name: str, taken: list[str]) -> str:
    """The nearest title that Excel allows."""
    title = stem = re.sub(r"[\\/*?:\[\]\x00-\x1f]", "_", name)[:MAX_TITLE_LENGTH].strip("'") or "_"
    copies = 1
    while title.lower() in map(str.lower, taken):
        copies += 1
        title = f"{stem[: MAX_TITLE_LENGTH - 4]} {copies}"
    return title


def _fill(sheet: Any, frame: pd.DataFrame) -> None:
    def cell(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None if math.isnan(value) else cell(str(value))
        if not isinstance(value, str):
            return None if value is pd.NaT or value is pd.NA else value
        text = WriteOnlyCell(sheet, NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        text.data_type = "s"
        return text

    header = [cell(str(name)) for name in frame.columns]
    for number, (title, (_, column)) in enumerate(zip(header, frame.items(), strict=True), start=1):
        title.font = Font(bold=True)
        shown = [] if column.dtype.kind == "f" else column.head(200).tolist()
        longest = max(len(str(value)) for value in [title.value, *shown])
        sheet.column_dimensions[get_column_letter(number)].width = min(max(longest + 2, 12), 60)
    sheet.freeze_panes = "A2"
    sheet.append(header)
    for row in frame.itertuples(index=False, name=None):
        sheet.append([cell(value) for value in row])
