"""Where a grid's column names and data rows are, with an account of the other rows."""

from dataclasses import dataclass

import numpy as np

from ..errors import GlassnetError
from .body import Body
from .cells import Grid
from .header import distinct_names, find_header
from .names import counted


@dataclass(frozen=True)
class Header:
    place: int  # in the grid
    continued: bool  # whether the next filled row belongs to it, as a row of units does
    texts: list[str]  # as in the file
    names: list[str]  # all different, except that a column without a name has ""


@dataclass(frozen=True)
class Rows:
    data: np.ndarray  # places in the grid
    left_out: dict[str, int]
    notes: list[str]


def read_header(grid: Grid, target: str, header_row: int | None) -> Header:
    """A column without a name in the header's row takes one from the row under it, or else over it."""
    if not grid.filled.any():
        raise GlassnetError("it is empty")
    place = find_header(grid, target, header_row)
    body = Body.under(grid, place)
    continued = len(body.places) > 1 and body.is_header(body.places[0])
    spare_rows = [body.places[0]] if continued else []
    if place and grid.filled[place - 1] > 1:
        spare_rows.append(place - 1)
    texts = grid.row(place)
    for other in spare_rows:
        texts = [name or spare for name, spare in zip(texts, grid.row(other), strict=True)]
    return Header(place, continued, texts, distinct_names(texts))


def find_rows(grid: Grid, header: Header) -> Rows:
    start, body = header.place, Body.under(grid, header.place)
    notes = [f"The column names are in row {grid.rows[start]}."] if grid.rows[start] > 1 else []
    if header.continued:
        notes.append(f"Row {grid.rows[body.places[0]]} continues the header.")
        body.places = body.places[1:]
    left_out = {"blank": int((grid.filled[start:] == 0).sum())}
    for reason, find in (
        ("repeated header", lambda: body.repeats_of(start)),
        ("note or second table", body.second_table),
        ("note or total under the table", body.footer),
        ("subtotal", body.subtotals),
        ("heading or note", body.headings),
    ):
        if len(body.places) and len(found := find()):
            left_out[reason] = len(found)
            notes.append(f"Left out as a {reason}: {_listed(grid.rows[found])}.")
            body.places = np.setdiff1d(body.places, found, assume_unique=True)
    notes += _check_field_counts(grid, start, body.places)
    return Rows(body.places, {reason: count for reason, count in left_out.items() if count}, notes)


def _listed(rows: np.ndarray) -> str:
    more = f" and {len(rows) - 8:,} more" if len(rows) > 8 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:8]))}{more}"


def _check_field_counts(grid: Grid, start: int, data: np.ndarray) -> list[str]:
    """A separator too many or too few puts every later value of its row under the wrong name."""
    if grid.fields_per_row is None or not len(data):
        return []
    fields, expected = grid.fields_per_row[data], grid.fields_per_row[start]
    named = max(place for place, name in enumerate(grid.row(start), start=1) if name)
    beyond = np.zeros(len(data), bool)
    for column in grid.columns[expected:]:
        beyond |= column.filled[data]
    short = fields < named
    # Some programs omit a row's empty last cells. They never end a row with a separator.
    if short.any() and (short.sum() > 1 and grid.columns[named - 1].filled[data][~short].all()):
        return [f"Read as ending in empty cells: {_listed(grid.rows[data[short]])}."]
    if (wrong := beyond | short).any():
        raise GlassnetError(
            f"row {grid.rows[data[wrong.argmax()]]} has {counted(fields[wrong.argmax()], 'cell')}, "
            f"but the header has {expected}; give every row as many, "
            f"and put quotes around cells that hold {grid.separator!r}"
        )
    return []
