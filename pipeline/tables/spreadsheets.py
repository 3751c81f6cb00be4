"""Excel workbooks, old and new."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .cells import Cells, Grid
from .limits import MAX_SHEET_CELLS, check_shape
from .names import find_name


def read_sheets(path: Path, wanted: str | None) -> Iterator[Grid]:
    """The wanted sheet, or else every sheet that holds something, hidden ones last."""
    # Given a path, calamine would trust its suffix.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted is None:
            chosen = sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
        else:
            chosen = [sheets[_find_sheet(wanted, [sheet.name for sheet in sheets])]]
        others = f" of {len(sheets)} sheets; sheet=NAME chooses another" if len(sheets) > 1 else ""
        for sheet in chosen:
            if columns := _columns(book.get_sheet_by_name(sheet.name, load_merged_cells=True)):
                yield Grid(columns, [f'Read the sheet "{sheet.name}"{others}.'])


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
