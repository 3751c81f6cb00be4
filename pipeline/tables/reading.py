"""Reading a user's table: file → sheet of cells → layout → typed columns."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..base.errors import GlassnetError, suggestion
from .body import VALUE
from .cells import Cells, Sheet
from .conventions import Conventions
from .features import read_feature
from .files import read_file, read_frame
from .formats import ColumnFormat, ColumnKind
from .inference import Column
from .layout import Header, find_rows, read_header
from .names import find_name, normalized, option
from .numerals import proven_decimal
from .settings import Reading
from .table import ColumnNote, ColumnValues, Identifiers, Table, as_array
from .target import label_type, read_target

NOT_TAKEN = "Left out: your model does not take it."

Source = Path | pd.DataFrame


@dataclass(frozen=True)
class TextTable:
    """The data rows of a file, as text."""

    header: Header
    columns: list[Cells]
    separator: str | None
    left_out: dict[str, int]
    notes: list[str]

    def conventions(self, reading: Reading) -> Conventions:
        return Conventions(self.columns, self.separator, reading)

    def column(self, name: str) -> Cells:
        named = [pair for pair in zip(self.header.names, self.columns, strict=True) if pair[0]]
        return named[find_name(name, [name for name, _ in named])][1]


def read_table(
    source: Source,
    target: str,
    reading: Reading,
    *,
    test_file: Path | None = None,
    features: list[str] | None = None,
) -> Table:
    """Read a DataFrame, or an xlsx, xls, csv, tsv, txt or Parquet file, to predict the column `target`.

    `features` are the columns that a model already takes, whatever they hold.
    """
    with blaming(source):
        text = read_text(source, target, reading)
    own_rows = len(text.columns[0].rows)
    if test_file:
        with blaming(test_file):
            text = _followed_by(text, read_text(test_file, target, reading), reading.drop)
    with blaming(source, test_file):
        table = _type_columns(text, target, reading, features, own_rows)
        if test_file and not 0 < table.rows_from_test_file < len(table.targets):
            raise GlassnetError(f'both need rows with a value of "{table.target_name}"')
        return table


@contextmanager
def blaming(*sources: Source | None) -> Iterator[None]:
    """Around the reading of files: a message starts with their names."""
    try:
        yield
    except GlassnetError as error:
        names = (x.name if isinstance(x, Path) else "the DataFrame" for x in sources if x is not None)
        raise GlassnetError(f"{' with '.join(names)}: {error}") from error
    finally:
        pa.default_memory_pool().release_unused()  # Arrow would keep the file's text, several times over


def read_text(source: Source, known_column: str, reading: Reading) -> TextTable:
    """The first sheet that has this column."""
    sheet, header = _find_table(source, known_column, reading)
    rows, columns = find_rows(sheet, header), sheet.columns
    for place, column in enumerate(columns):  # in place, so that the text is never held twice
        columns[place] = column.take(rows.data)
    return TextTable(header, columns, sheet.separator, rows.left_out, sheet.notes + rows.notes)


def _find_table(source: Source, target: str, reading: Reading) -> tuple[Sheet, Header]:
    names: list[str] = []
    how_read = ""
    problem = GlassnetError("it is empty")
    for sheet in read_file(source, target, reading) if isinstance(source, Path) else [read_frame(source)]:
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


def _followed_by(text: TextTable, more: TextTable, dropped: list[str]) -> TextTable:
    rows = more.columns[0].rows
    blank, unneeded = Cells.from_objects([None] * len(rows), rows), {"", *map(normalized, dropped)}
    columns = [
        own.joined(blank if normalized(name) in unneeded else _with_marks_of(own, more.column(name)))
        for name, own in zip(text.header.names, text.columns, strict=True)
    ]
    left_out = text.left_out | {f"{reason}, in test_file": count for reason, count in more.left_out.items()}
    return replace(text, columns=columns, left_out=left_out)


def _with_marks_of(own: Cells, more: Cells) -> Cells:
    """Two files may have been saved with different decimal marks."""
    if {proven_decimal(own), proven_decimal(more)} != {"point", "comma"}:
        return more
    swapped = more.text.to_pandas().str.translate(str.maketrans(".,", ",."))
    return replace(
        more, text=pa.array(swapped.mask(more.stored_as_number, more.text.to_pandas()), pa.string())
    )


def _type_columns(
    text: TextTable, target_name: str, reading: Reading, features: list[str] | None, own_rows: int
) -> Table:
    names, known_names = text.header.names, [name for name in text.header.names if name]

    def named(wanted: list[str]) -> list[str]:
        return [known_names[find_name(name, known_names)] for name in wanted]

    [target_name] = named([target_name])
    dropped = named(reading.drop)
    if target_name in dropped:
        raise GlassnetError(f'"{target_name}" is the target, so it cannot be dropped; take it out of drop')
    forced: dict[str, ColumnKind] = dict.fromkeys(named(reading.numbers), "number")
    forced |= dict.fromkeys(named(reading.categories), "category")
    taken = None if features is None else named(features)

    conventions, target_place = text.conventions(reading), names.index(target_name)
    target = read_target(target_name, text.columns[target_place], conventions, forced.get(target_name))
    kept = np.flatnonzero(target.known)
    target_cells = text.columns[target_place].take(kept)

    notes, used, unused, identifiers = [], [], [], None
    for place, (name, column) in enumerate(zip(names, text.columns, strict=True)):
        cells = column.take(kept)
        if name == target_name:
            notes.append(target.note)
            continue
        if not name:
            notes += _unnamed(place, cells)
            continue
        note, typed = ColumnNote(name, "target", False, "Left out: it is a copy of the target."), None
        is_dropped = name in dropped if taken is None else name not in taken
        if is_dropped:
            with suppress(GlassnetError):
                note, typed = read_feature(name, cells, conventions, forced.get(name))
        elif taken or not cells.text.equals(target_cells.text):
            if text.header.texts[place] == text.header.texts[target_place]:
                raise GlassnetError(
                    f'two different columns are named "{text.header.texts[place]}"; '
                    f"rename one, or leave this one out with {option('drop', name)}"
                )
            note, typed = read_feature(name, cells, conventions, forced.get(name))
        if note.kind == "identifier" and not identifiers:
            identifiers = Identifiers.of(name, cells.text.to_pylist())
        if is_dropped:
            note = ColumnNote(name, "dropped", False, "Left out, as asked." if taken is None else NOT_TAKEN)
        elif taken and not note.used:
            note, typed = (
                ColumnNote(name, note.kind, True, "Your model takes it."),
                typed or _blank(name, kept),
            )
        notes.append(note)
        if note.used and typed:
            used.append(typed)
        elif typed:
            unused.append(ColumnValues(name, typed.format.kind, as_array(typed.values)))
        else:
            unused.append(ColumnValues(name, "category", cells.distinct()[1]))
    if not used:
        reasons = "".join(f' "{note.name}": {note.note}' for note in notes[:6] if note is not target.note)
        raise GlassnetError(f'no column is left to predict "{target_name}" from; add one.{reasons}')

    unknown = {"missing target": int(np.sum(~target.known) - target.wild), "wild target": int(target.wild)}
    return Table(
        target_name=target_name,
        task=target.task,
        targets=target.values,
        classes=target.classes,
        source_rows=target_cells.rows,
        formats=[column.format for column in used],
        arrays=[as_array(column.values) for column in used],
        columns=notes,
        left_out=text.left_out | {reason: count for reason, count in unknown.items() if count},
        notes=text.notes,
        label_type=label_type(target.classes, target_cells, is_text_file=text.separator is not None),
        unused=unused,
        identifiers=identifiers,
        rows_from_test_file=int((kept >= own_rows).sum()),
    )


def _blank(name: str, rows: np.ndarray) -> Column:
    """Stands in the figures for a column with too many values to show."""
    return Column(ColumnFormat(name, "category", []), pd.Categorical([None] * len(rows)), [])


def _unnamed(place: int, cells: Cells) -> list[ColumnNote]:
    if not cells.filled.any():
        return []
    return [ColumnNote(f"column {place + 1}", "unnamed", False, "Left out: the header gives it no name.")]
