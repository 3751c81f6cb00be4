"""Numbers as people write them: decimal commas, thousands marks, signs, currencies and percentages."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .cells import NO_TEXT, Cells, matches
from .settings import Decimal

CURRENCY = r"(?:(?:US|R|[AC])?\p{Sc}|EUR|USD|GBP|CHF|kr\.?|zł|Kč)"
NUMBER_AND_UNIT = r"^[-+−]?[\d.,]*\d ?(?P<unit>[^\d\s.,]{1,8})$"
MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}  # decimal, thousands


def _grammar(decimal: Decimal) -> str:
    point, thousands = MARKS[decimal]
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    )
    return (
        rf"^[-+]?(?:(?:(?:\d+|{grouped})(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))$"
    )


def parse_numbers(cells: Cells, decimal: Decimal, unit: str = "") -> np.ndarray:
    """The cells' values: NaN where a cell is empty or is not a number."""
    plain = cells.text
    if decimal == "comma" and not cells.stored_as_number.all():
        plain = pc.replace_substring(pc.replace_substring(plain, ".", "_"), ",", ".")
    with suppress(pa.ArrowInvalid):  # most columns need no more than this
        return _floats(plain)
    distinct, places = cells.distinct()
    values = np.append(_parse_texts(distinct, decimal, unit), np.nan)[places]
    if decimal == "comma" and cells.stored_as_number.any():
        stored = np.flatnonzero(cells.stored_as_number)
        values[stored] = parse_numbers(cells.take(stored), "point")
    return values


def _floats(text: pa.Array) -> np.ndarray:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)


def _parse_texts(text: pa.Array, decimal: Decimal, unit: str) -> np.ndarray:
    percent = matches(text, "^%|%$")
    if matches(text, r"[^-\d.,]|.-").any():
        text = _bare(text, unit)
    text = pc.if_else(pc.match_substring_regex(text, _grammar(decimal)), text, NO_TEXT)
    point, thousands = MARKS[decimal]
    for mark in (thousands, " ", "'", "’"):
        text = pc.replace_substring(text, mark, "")
    return _floats(pc.replace_substring(text, point, ".")) / np.where(percent, 100, 1)


def _bare(text: pa.Array, unit: str) -> pa.Array:
    """The sign and the digits, without what is written around them."""
    text = pc.if_else(pc.match_substring_regex(text, "[０-９]"), pc.utf8_normalize(text, "NFKC"), text)
    for pattern, replacement in (
        (r"\p{Zs}+", " "),
        ("[−–]", "-"),
        ("∞", "inf"),
        (r"""^'|^="|"$""", ""),  # how spreadsheets are told to keep a number as text
        (rf" ?\Q{unit}\E$" if unit else "^$", ""),
        (rf"^([-+(]?) ?(?:{CURRENCY}|%) ?", r"\1"),
        (rf" ?(?:{CURRENCY}|%)(\)?)$", r"\1"),
        (r"^\((.+)\)$", r"-\1"),
        (r"^([\d., ]+)-$", r"-\1"),
        (r"^([-+]) ", r"\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text


def shared_unit(cells: Cells) -> str:
    """The unit that follows the number in every cell, as in "72 kg", if there is one."""
    if cells.is_plain:
        return ""
    parts = pc.extract_regex(cells.text, NUMBER_AND_UNIT)
    units = pc.struct_field(parts, "unit").unique().drop_null().to_pylist()
    shared = len(units) == 1 and parts.null_count < len(parts) / 10
    return units[0] if shared and re.match(r"[^\W_]|°", units[0]) else ""


def proven_decimal(cells: Cells) -> Decimal | None:
    """The decimal mark that reads more of the cells than the other does, if either does."""
    sample = cells.sample()
    for some in (sample, cells):
        marked = some.take(np.flatnonzero(matches(some.text, r"\d[.,]|[.,]\d") & ~some.stored_as_number))
        unit = shared_unit(sample) if len(marked.rows) else ""
        point, comma = (np.isfinite(parse_numbers(marked, mark, unit)).sum() for mark in MARKS)
        if point != comma:
            return "point" if point > comma else "comma"
        if len(marked.rows) > 100 and not point:  # dates or prose
            break
    return None
