"""The largest and smallest tables that glassnet takes."""

from ..base.errors import GlassnetError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 1_500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 25_000_000
MAX_CLASSES = 100
MAX_CATEGORIES = 10_000
MAX_MAGNITUDE = 1e100  # its square must fit in a float
MIN_ROWS = 10


def check_limit(count: int, limit: int, what: str, cure: str) -> None:
    if count > limit:
        raise GlassnetError(f"it has {count:,} {what}, and the limit is {limit:,}; {cure}")


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    check_limit(columns, MAX_COLUMNS, "columns", "keep only the columns that you need")
    check_limit(rows, MAX_ROWS, "rows", "save a random sample of them")
    check_limit(rows * columns, max_cells, "cells", "save fewer rows or columns")
