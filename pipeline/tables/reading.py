"""Reading a user's table: file → sheet of cells → layout → typed columns."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from ..base.errors import GlassnetError, suggestion
from .body import VALUE
from .cells import Cells, Sheet
from .conventions import Conventions
from .features import read_feature
from .files import read_file
from .formats import ColumnKind
from .layout import Header, find_rows, read_header
from .names import find_name, normalized, option
from .settings import Reading
from .table import ColumnNote, Table, as_array
from .target import read_target


def read_table(path: Path, target: str, reading: Reading) -> Table:
    """Read an xlsx, xls, csv, tsv, txt or Parquet file, to predict the column named `target`."""
    try:
        return _type_columns(*_find_table(path, target, reading), target, reading)
    except GlassnetError as error:
        raise GlassnetError(f"{path.name}: {error}") from error
    finally:
        pa.default_memory_pool().release_unused()  # Arrow would keep the file's text, several times over


def _find_table(path: Path, target: str, reading: Reading) -> tuple[Sheet, Header]:
    """The first sheet that has the target."""
    names: list[str] = []
    how_read = ""
    problem = GlassnetError("it is empty")
    for sheet in read_file(path, target, reading):
        try:
            header = read_header(sheet, target, reading.header_row)
        except GlassnetError as error:
            problem = error
            continue
        if normalized(target) in map(normalized, header.names):
            return sheet, header
        names += [name[:80] for name in header.names if name]
        how_read = f" ({sheet.notes[0]})" if sheet.separator else ""
    if names and all(map(VALUE.fullmatch, names)):
        raise GlassnetError(f'no column "{target}": the first row holds numbers; add a row of column names')
    if names:
        raise GlassnetError(f'no column "{target}"; {suggestion(target, names)}{how_read}')
    raise problem


def _type_columns(sheet: Sheet, header: Header, target_name: str, reading: Reading) -> Table:
    names, rows = header.names, find_rows(sheet, header)
    known_names = [name for name in names if name]

    def named(wanted: list[str]) -> list[str]:
        return [known_names[find_name(name, known_names)] for name in wanted]

    [target_name] = named([target_name])
    dropped = named(reading.drop)
    if target_name in dropped:
        raise GlassnetError(f'"{target_name}" is the target, so it cannot be dropped; take it out of drop')
    forced: dict[str, ColumnKind] = dict.fromkeys(named(reading.numbers), "number")
    forced |= dict.fromkeys(named(reading.categories), "category")

    conventions = Conventions(sheet.columns, rows.data, sheet.separator, reading)
    target_place = names.index(target_name)
    target_cells = sheet.columns[target_place].take(rows.data)
    target = read_target(target_name, target_cells, conventions, forced.get(target_name))
    kept = rows.data[target.known]
    target_text = sheet.columns[target_place].text.take(kept)

    notes, formats, arrays = [], [], []
    for place, (name, column) in enumerate(zip(names, sheet.columns, strict=True)):
        cells = column.take(kept)
        if name == target_name:
            notes.append(target.note)
        elif not name:
            notes += _unnamed(place, cells)
        elif name in dropped:
            notes.append(ColumnNote(name, "dropped", False, "Left out, as asked."))
        elif cells.text.equals(target_text):
            notes.append(ColumnNote(name, "target", False, "Left out: it is a copy of the target."))
        elif header.texts[place] == header.texts[target_place]:
            raise GlassnetError(
                f'two different columns are named "{header.texts[place]}"; '
                f"rename one, or leave this one out with {option('drop', name)}"
            )
        else:
            note, feature = read_feature(name, cells, conventions, forced.get(name))
            notes.append(note)
            if feature:
                arrays.append(as_array(feature.values))
                formats.append(feature.format)
    if not formats:
        reasons = "".join(f' "{note.name}": {note.note}' for note in notes[:6] if note is not target.note)
        raise GlassnetError(f'no column is left to predict "{target_name}" from; add one.{reasons}')

    unknown = {"missing target": int(np.sum(~target.known))} if not target.known.all() else {}
    return Table(
        target_name=target_name,
        task=target.task,
        targets=target.values,
        classes=target.classes,
        source_rows=sheet.rows[kept],
        formats=formats,
        arrays=arrays,
        columns=notes,
        left_out=rows.left_out | unknown,
        notes=sheet.notes + rows.notes,
    )


def _unnamed(place: int, cells: Cells) -> list[ColumnNote]:
    if not cells.filled.any():
        return []
    return [ColumnNote(f"column {place + 1}", "unnamed", False, "Left out: the header gives it no name.")]
