"""Where a sheet's column names and data rows are, with an account of the other rows."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..base.errors import GlassnetError
from .body import VALUE, Body
from .cells import Sheet
from .names import counted, normalized

SEARCHED_ROWS = 100


def find_header(sheet: Sheet, target: str, header_row: int | None) -> int:
    """The header's place in the sheet."""
    filled = sheet.filled
    if header_row is not None:
        if header_row not in sheet.rows[filled > 0]:
            raise GlassnetError(f"header_row={header_row} is empty; give the row that holds the column names")
        return int(np.searchsorted(sheet.rows, header_row))
    top = np.flatnonzero(filled)[:SEARCHED_ROWS]
    wide = top[filled[top] > np.percentile(filled[top], 75, method="higher") / 2]
    with_target = []
    for place in top:
        row = sheet.row(place)
        if normalized(target) in map(normalized, row):
            with_target.append(place)
        if place in wide and with_target and any(map(VALUE.fullmatch, row)):
            break
    # A title may be the target's name, and so may a category; a header is wider and comes before the data.
    wide_with_target = [place for place in with_target if filled[place] > 1]
    if wide_with_target:
        place = max(wide_with_target[:3], key=lambda place: filled[place])
        if np.sum(filled[:place] >= max(filled[place], 3)) <= 2 and not _is_data(sheet, place):
            return int(place)
    return int(wide[0])


def _is_data(sheet: Sheet, place: int) -> bool:
    """Whether a row's words come back in rows that do not simply repeat it."""
    row = sheet.row(place)
    below = (sheet.row(other) for other in range(place + 2, min(place + 20, len(sheet.rows))))
    agreement = [sum(a == b != "" for a, b in zip(row, other, strict=True)) for other in below]
    return sum(0 < count < sum(map(bool, row)) for count in agreement) > 2


def distinct_names(header: list[str]) -> list[str]:
    """Names on one line each. Repeats become "x.1", "x.2", as they do in pandas."""
    names = [" ".join(name.lstrip("\ufeff").splitlines()) for name in header]
    taken = set(names)
    seen: Counter[str] = Counter()
    for place, name in enumerate(names):
        if name and seen[name]:
            while (numbered := f"{name}.{seen[name]}") in taken:
                seen[name] += 1
            names[place] = numbered
            taken.add(numbered)
        seen[name] += 1
    return names


@dataclass(frozen=True)
class Header:
    place: int  # in the sheet
    continued: bool  # whether the next filled row belongs to it, as a row of units does
    texts: list[str]  # as in the file
    names: list[str]  # all different, except that a column without a name has ""


@dataclass(frozen=True)
class Rows:
    data: np.ndarray  # places in the sheet
    left_out: dict[str, int]
    notes: list[str]


def read_header(sheet: Sheet, target: str, header_row: int | None) -> Header:
    """A column without a name in the header's row takes one from the row under it, or else over it."""
    if not sheet.filled.any():
        raise GlassnetError("it is empty")
    place = find_header(sheet, target, header_row)
    body = Body.under(sheet, place)
    continued = len(body.places) > 1 and body.is_header(body.places[0])
    spare_rows = [body.places[0]] if continued else []
    if place and sheet.filled[place - 1] > 1:
        spare_rows.append(place - 1)
    texts = sheet.row(place)
    for other in spare_rows:
        texts = [name or spare for name, spare in zip(texts, sheet.row(other), strict=True)]
    return Header(place, continued, texts, distinct_names(texts))


def find_rows(sheet: Sheet, header: Header) -> Rows:
    start, body = header.place, Body.under(sheet, header.place)
    notes = [f"The column names are in row {sheet.rows[start]}."] if sheet.rows[start] > 1 else []
    if header.continued:
        notes.append(f"Row {sheet.rows[body.places[0]]} continues the header.")
        body.places = body.places[1:]
    left_out = {"blank": int((sheet.filled[start:] == 0).sum())}
    for reason, find in (
        ("repeated header", lambda: body.repeats_of(start)),
        ("note or second table", body.second_table),
        ("note or total under the table", body.footer),
        ("subtotal", body.subtotals),
        ("heading or note", body.headings),
    ):
        if len(body.places) and len(found := find()):
            left_out[reason] = len(found)
            notes.append(f"Left out as a {reason}: {_listed(sheet.rows[found])}.")
            body.places = np.setdiff1d(body.places, found, assume_unique=True)
    notes += _check_field_counts(sheet, start, body.places)
    return Rows(body.places, {reason: count for reason, count in left_out.items() if count}, notes)


def _listed(rows: np.ndarray) -> str:
    more = f" and {len(rows) - 8:,} more" if len(rows) > 8 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:8]))}{more}"


def _check_field_counts(sheet: Sheet, start: int, data: np.ndarray) -> list[str]:
    """A separator too many or too few puts every later value of its row under the wrong name."""
    if sheet.fields_per_row is None or not len(data):
        return []
    fields, expected = sheet.fields_per_row[data], sheet.fields_per_row[start]
    named = max(place for place, name in enumerate(sheet.row(start), start=1) if name)
    beyond = np.zeros(len(data), bool)
    for column in sheet.columns[expected:]:
        beyond |= column.filled[data]
    short = fields < named
    # Some programs omit a row's empty last cells. They never end a row with a separator.
    if short.any() and (short.sum() > 1 and sheet.columns[named - 1].filled[data][~short].all()):
        return [f"Read as ending in empty cells: {_listed(sheet.rows[data[short]])}."]
    if (wrong := beyond | short).any():
        raise GlassnetError(
            f"row {sheet.rows[data[wrong.argmax()]]} has {counted(fields[wrong.argmax()], 'cell')}, "
            f"but the header has {expected}; give every row as many, "
            f"and put quotes around cells that hold {sheet.separator!r}"
        )
    return []
