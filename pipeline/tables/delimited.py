"""CSV and its relatives."""

import csv
import io
import math
import re
from collections import Counter
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from ..base.errors import GlassnetError
from .cells import Cells, Sheet
from .limits import MAX_FILE_BYTES, check_shape
from .names import normalized
from .settings import Reading

# In order of preference: a semicolon file may hold as many decimal commas, but not the other way round.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
SAMPLE_BYTES = 1 << 18
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_delimited(path: Path, target: str, reading: Reading) -> Sheet:
    content, encoding = _as_utf8(path, reading.encoding)
    csv.field_size_limit(MAX_FILE_BYTES)
    if b"\r" in content:
        content = content.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content = content.rstrip(b"\n\x1a") + b"\n"
    if b"\0" in content:
        raise GlassnetError("it holds NUL characters, so it is damaged or is not text; save it as CSV UTF-8")
    chosen = "\t" if reading.separator == "tab" else reading.separator
    separator = chosen or _find_separator(content, target)
    if separator == " ":
        content = re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", content)
    elif b' "' in content:
        # A quote opens a field only as its first character.
        content = re.sub(b"(?<=" + re.escape(separator.encode()) + b') +"(?=[^"\n,;])', b'"', content)
    columns, fields_per_row = _split(content, separator)
    rows = _first_lines(content, separator, len(fields_per_row))
    del content
    note = f"Read as {encoding} text, separated by {SEPARATORS.get(separator, repr(separator))}."
    if encoding == "cp1252" and not reading.encoding:
        note += " If its letters look wrong, name its encoding, as in encoding=cp1250."
    cells = [Cells.from_arrow(columns.pop(0), rows) for _ in range(len(columns))]
    return Sheet(cells, [note], separator, fields_per_row)


def _as_utf8(path: Path, encoding: str | None) -> tuple[bytes, str]:
    # Judged by how its words look, even valid UTF-8 is often mistaken: a table has too few of them. With a
    # sample of one character and no threshold, the library goes by what decodes.
    match = charset_normalizer.from_path(
        path, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=[encoding] if encoding else ENCODINGS
    ).best()
    if match is None:
        raise GlassnetError(
            f"it cannot be read as {encoding or 'UTF-8, UTF-16 or Western European'} text; "
            "save it as CSV UTF-8, or name its encoding, as in encoding=cp1251"
        )
    return str(match).encode(), match.encoding.replace("_", "-")


def _sample_records(content: bytes, separator: str) -> list[list[str]]:
    lines = content[:SAMPLE_BYTES].decode(errors="ignore").split("\n")[:200]
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [record for record in records if record]


def _find_separator(content: bytes, target: str) -> str:
    """The separator that sets the target's name apart, and then splits most lines alike."""

    def merit(separator: str) -> tuple[bool, bool, float]:
        records = _sample_records(content, separator)
        widths = Counter(len(record) for record in records if len(record) > 1)
        share = max(widths.values(), default=0) / max(1, len(records))
        named = any(len(record) > 1 and normalized(target) in map(normalized, record) for record in records)
        if separator == " ":  # spaces also stand inside names and values, so they come last
            return False, share > 0.5, 0.0
        return named and share > 0.2, share > 0.5, round(share, 1)

    return max(SEPARATORS, key=merit)


def _split(content: bytes, separator: str) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Every record's fields as columns of text, and the number of fields in each record."""
    widths = Counter(map(len, _sample_records(content, separator)))
    width = max(widths, key=lambda fields: fields * widths[fields], default=1)
    line_count = content.count(b"\n") - 1  # under the header
    check_shape(line_count, width)
    uneven: dict[int, str] = {}

    def set_aside(record: pyarrow.csv.InvalidRow) -> str:
        uneven[record.number - 1] = record.text
        return "skip"

    names = [str(place) for place in range(width)]
    even = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Records are numbered only without threads.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    fields_per_row = np.full(len(even) + len(uneven), width)
    if not uneven:
        return even.columns, fields_per_row

    records = [next(csv.reader([text], delimiter=separator)) for text in uneven.values()]
    fields_per_row[list(uneven)] = [len(record) for record in records]
    check_shape(line_count, fields_per_row.max())
    order = np.argsort(np.concatenate([np.flatnonzero(fields_per_row == width), list(uneven)]))
    columns = []
    for place in range(fields_per_row.max()):
        usual = even.column(place).chunks if place < width else [pa.nulls(len(even), pa.string())]
        others = pa.array([record[place] if place < len(record) else None for record in records], pa.string())
        columns.append(pa.chunked_array([*usual, others]).take(order))
    return columns, fields_per_row


def _first_lines(content: bytes, separator: str, record_count: int) -> np.ndarray:
    """The line on which each record starts."""
    if content.count(b"\n") == record_count:
        return np.arange(1, record_count + 1)
    # Either cells hold line breaks, or a stray quote has swallowed rows. Only a strict parser can tell.
    reader = csv.reader(io.TextIOWrapper(io.BytesIO(content), "utf-8"), delimiter=separator, strict=True)
    starts = [1]
    try:
        for _ in reader:
            starts.append(reader.line_num + 1)
    except csv.Error:
        raise GlassnetError(f'a quote (") in row {starts[-1]} is never closed; close or remove it') from None
    return np.array(starts[:-1])
