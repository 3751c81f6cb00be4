"""Excel workbooks, old and new.

Calamine fills the whole rectangle around a sheet's cells and copies a shared string into every cell that
uses it. When memory runs out it aborts the process, so an xlsx file is measured before it is opened.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..base.errors import GlassnetError
from .cells import Cells, Sheet
from .limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_limit, check_shape
from .names import find_name

CHUNK_BYTES = 1 << 22
MAX_EMPTY_CELLS = 5_000_000
SMALLER = "save the table as CSV or Parquet"


def read_sheets(path: Path, wanted: str | None) -> Iterator[Sheet]:
    """The wanted sheet, or else every sheet that holds something, hidden ones last."""
    # Given a path, calamine would trust its suffix.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            chosen = sorted(sheets, key=lambda tab: tab.visible != SheetVisibleEnum.Visible)
        else:
            chosen = [sheets[_find_sheet(wanted, [tab.name for tab in sheets])]]
        others = f" of {len(sheets)} sheets; sheet=NAME chooses another" if len(sheets) > 1 else ""
        for tab in chosen:
            if columns := _columns(book.get_sheet_by_name(tab.name, load_merged_cells=True)):
                yield Sheet(columns, [f'Read the sheet "{tab.name}"{others}.'])


def _find_sheet(wanted: str, names: list[str]) -> int:
    if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    return find_name(wanted, names, "sheet")


def _columns(sheet: CalamineSheet) -> list[Cells]:
    if sheet.end is None:
        return []
    height, width = (last + 1 for last in sheet.end)
    check_shape(height, width, MAX_SHEET_CELLS)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    # A cell merged down a column stands for each of its rows.
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right < width:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    numbers = np.arange(1, height + 1)
    return [Cells.from_objects(column, numbers) for column in zip(*rows, strict=True)]


# Cells that close themselves hold a format and no value, and cost nothing.
FILLED_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
SHARED_CELL = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s>/]")


def check_workbook_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_limit(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES, "bytes unpacked", SMALLER)
        if not any(part.filename.lower().endswith("workbook.xml") for part in parts):
            raise GlassnetError("it is an archive but not an xlsx workbook; save the table as xlsx or CSV")
        string_bytes = [
            len(string)
            for part in parts
            if part.filename.lower().endswith("sharedstrings.xml")
            for chunk in _chunks(archive, part, b"si>")
            for string in SHARED_STRING.split(chunk)[1:]
        ]
        for part in parts:
            if "worksheets/" in part.filename.lower():
                _check_sheet(_chunks(archive, part, b"row>"), string_bytes)


def _chunks(archive: zipfile.ZipFile, part: zipfile.ZipInfo, ending: bytes) -> Iterator[bytes]:
    """A part's XML in pieces that stop after `ending`, where a piece has one."""
    with archive.open(part) as file:
        rest = b""
        while chunk := file.read(CHUNK_BYTES):
            whole, found, rest = (rest + chunk).rpartition(ending)
            if not found:
                whole, rest = rest, b""
            yield whole + found
        yield rest


def _check_sheet(chunks: Iterator[bytes], string_bytes: list[int]) -> None:
    height = width = filled = text_bytes = 0
    for chunk in chunks:
        if addresses := FILLED_CELL.findall(chunk):
            letters, numbers = zip(*addresses, strict=True)
            height = max(height, *map(int, set(numbers)))
            width = max(width, *map(_column_number, set(letters)))
            filled += len(addresses)
        places = map(int, SHARED_CELL.findall(chunk))
        text_bytes += sum(string_bytes[place] for place in places if place < len(string_bytes))
        check_limit(text_bytes, MAX_UNPACKED_BYTES, "bytes of text or more", SMALLER)
        if height * width > MAX_EMPTY_CELLS + 10 * filled:
            raise GlassnetError(
                f"a sheet reaches row {height:,} and column {width:,} but is almost empty; "
                "delete the cells that lie far from the table, or copy the table to a new workbook"
            )
        check_shape(height, width, MAX_SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
