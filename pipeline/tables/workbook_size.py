"""What an xlsx file will cost to open, found before it is opened.

Calamine fills the whole rectangle around a sheet's cells and copies a shared string into every cell that
uses it. When memory runs out it aborts the process, so there is no error to catch afterwards.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..errors import GlassnetError
from .limits import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES, check_limit, check_shape

CHUNK_BYTES = 1 << 22
MAX_EMPTY_CELLS = 5_000_000
SMALLER = "save the table as CSV or Parquet"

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
