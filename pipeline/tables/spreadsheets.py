"""Excel workbooks, old and new."""

import io
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import xlrd
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from .cells import Cells, Grid
from .limits import MAX_SHEET_CELLS, check_shape
from .names import find_name
from .workbook_size import check_workbook_size

Rows = list[list[Any]]


def read_xlsx(path: Path, sheet: str | None) -> Iterator[Grid]:
    check_workbook_size(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:

        def rows_of(name: str) -> Rows:
            cells = book.get_sheet_by_name(name)
            rows: Rows = cells.to_python(skip_empty_area=False)
            # A cell merged down a column stands for each of its rows.
            for (top, left), (bottom, right) in cells.merged_cell_ranges or []:
                for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0] if rows else []) else []:
                    row[left] = rows[top][left]
            return rows

        visible = {each.name: each.visible == SheetVisibleEnum.Visible for each in book.sheets_metadata}
        yield from _grids(visible, sheet, rows_of)


def read_xls(path: Path, sheet: str | None) -> Iterator[Grid]:
    # Ragged rows keep a far-away cell from costing memory; calamine would fill the whole rectangle.
    book = xlrd.open_workbook(str(path), logfile=io.StringIO(), ragged_rows=True)

    def value_of(cell: xlrd.sheet.Cell) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        return "" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def rows_of(name: str) -> Rows:
        return [[value_of(cell) for cell in row] for row in book.sheet_by_name(name).get_rows()]

    yield from _grids({each.name: not each.visibility for each in book.sheets()}, sheet, rows_of)


def _grids(visible: dict[str, bool], wanted: str | None, rows_of: Callable[[str], Rows]) -> Iterator[Grid]:
    """The wanted sheet, or else every sheet that holds something, hidden ones last."""
    names = list(visible)
    if wanted is None:
        chosen = sorted(names, key=lambda name: not visible[name])
    elif wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        chosen = [names[int(wanted) - 1]]
    else:
        chosen = [names[find_name(wanted, names, "sheet")]]
    for name in chosen:
        numbered = {number: row for number, row in enumerate(rows_of(name), 1) if row.count("") < len(row)}
        if not numbered:
            continue
        check_shape(len(numbered), max(map(len, numbered.values())), MAX_SHEET_CELLS)
        numbers = np.array(list(numbered))
        columns = [Cells.from_objects(each, numbers) for each in zip_longest(*numbered.values())]
        others = f" of {len(names)} sheets; sheet=NAME chooses another" if len(names) > 1 else ""
        yield Grid(columns, [f'Read the sheet "{name}"{others}.'])
