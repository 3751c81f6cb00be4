"""Deciding what a column holds."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import GlassnetError
from .cells import Cells, matches
from .conventions import Conventions
from .formats import ALWAYS_MISSING, MISSING_VALUES, ColumnFormat, Kind, category_labels, spellings
from .moments import FIRST_SHORT_YEAR, SHORT_YEAR, parse_dates, parse_times
from .names import counted, option
from .numerals import CURRENCY, MARKS, parse_numbers, shared_unit

FEW_VALUES = 10
FEW_STRAYS = 3
DATE_NAME = re.compile(r"date|datum|day|time|dob|_at$", re.IGNORECASE)


def infer_format(
    name: str, cells: Cells, conventions: Conventions, forced: Kind | None
) -> tuple[ColumnFormat, list[str]]:
    """The column's format, and remarks on whatever in it the user might not expect."""
    markers = conventions.reading.missing
    as_text = ColumnFormat(name, "category", spellings([*ALWAYS_MISSING, *markers]))
    missing = spellings([*ALWAYS_MISSING, *MISSING_VALUES, *markers])
    present = cells.without(missing)
    kind = forced or _likely_kind(name, present.sample())
    remarks = []
    if kind != "category":
        format = _value_format(ColumnFormat(name, kind, missing), present, conventions)
        values = format.read(present)
        strays = present.filled & pd.isna(values)
        if forced or not strays.any() or _are_slips(present, values, strays):
            # A word says that the value is unknown. A cell with digits ("<5", "1O") has a value that would
            # be lost, so it stays for `parse` to refuse.
            words = strays if forced or not strays.any() else strays & ~matches(present.text, r"\d")
            if words.any():
                format = replace(format, missing=missing + present.text.filter(words).unique().to_pylist())
                remarks.append(
                    f"{counted(words.sum(), 'cell')} without a {kind}, such as {present.quote(words)}, "
                    "read as missing"
                )
            return format, remarks + _remarks_on_marks(format, present, values)
        remarks.append(f"mixes {kind}s with text such as {present.quote(strays)}")
        if kind == "number":
            remarks.append(f"{option('numbers', name)} reads such text as missing")
    cells = cells.without(as_text.missing)
    labels = category_labels(cells)
    if merged := pc.count_distinct(cells.text).as_py() - len(labels):
        remarks.append(f"{counted(merged, 'spelling')} merged with others that differ in case or spacing")
    return replace(as_text, categories=labels), remarks


def _likely_kind(name: str, sample: Cells) -> Kind:
    if not matches(sample.text, r"\d").any():
        return "category"
    unit = shared_unit(sample)
    if unit and (pc.count_distinct(sample.text).as_py() <= FEW_VALUES or unit.lower() in ("am", "pm")):
        unit = ""  # "4G" and "5G" are names
    numbers = np.logical_or(*(~np.isnan(parse_numbers(sample, mark, unit)) for mark in MARKS))
    compact_dates = DATE_NAME.search(name) and matches(sample.text, r"^(19|20)\d\d[01]\d[0-3]\d$").all()
    if numbers.all() and not compact_dates:
        return "number"
    found: dict[Kind, np.ndarray] = {
        "number": numbers & (not compact_dates),
        "date": np.isfinite(parse_dates(sample, "dmy")) | np.isfinite(parse_dates(sample, "mdy")),
        "time": np.isfinite(parse_times(sample)),
    }
    kind = max(found, key=lambda kind: found[kind].sum())
    values, others = (len(sample.text.filter(side).unique()) for side in (found[kind], ~found[kind]))
    return kind if found[kind].mean() >= 0.5 or (values > FEW_VALUES and others <= FEW_STRAYS) else "category"


def _value_format(format: ColumnFormat, cells: Cells, conventions: Conventions) -> ColumnFormat:
    if format.kind == "date":
        return replace(format, date_order=conventions.date_order(format.name, cells))
    if format.kind == "time":
        return format
    markers = conventions.reading.missing
    numbers = parse_numbers(
        Cells.from_arrow(pa.array(markers, pa.string()), np.arange(len(markers))), "point"
    )
    return replace(
        format,
        decimal=conventions.decimal(format.name, cells),
        unit=shared_unit(cells.sample()),
        missing_numbers=numbers[~np.isnan(numbers)].tolist(),
    )


def _are_slips(cells: Cells, values: np.ndarray, strays: np.ndarray) -> bool:
    """Whether the cells that are not values are exceptions, rather than categories or codes."""
    stray_text = cells.text.filter(strays)
    kinds_of_stray = len(stray_text.unique())
    if len(pd.unique(values[~pd.isna(values)])) <= FEW_VALUES:  # as in 1, 2, 3, "more"
        return (
            strays.sum() <= max(1, 0.02 * cells.filled.sum()) or strays.sum() == kinds_of_stray <= FEW_STRAYS
        )
    coded = matches(stray_text, r"\pL.*\d|\d.*\pL").mean() > 0.5  # as in 17599, "PC 17600"
    return kinds_of_stray <= FEW_STRAYS or strays.sum() <= 0.1 * cells.filled.sum() or not coded


def _remarks_on_marks(format: ColumnFormat, cells: Cells, values: np.ndarray) -> list[str]:
    """Say how signs and short years were read, and refuse a column that mixes scales."""
    if format.kind == "date" and (short := matches(cells.text, SHORT_YEAR) & np.isfinite(values)).any():
        years = values[short].astype("datetime64[Y]").astype(int)
        if np.ptp(years) > 90:
            raise GlassnetError(
                f'the century of dates such as {cells.quote(short)} of column "{format.name}" is unclear; '
                "write the years with four digits"
            )
        return [f"two-digit years read as {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}"]
    if format.kind != "number":
        return []
    remarks = ["decimal comma"] if format.decimal == "comma" else []
    remarks += [f'in "{format.unit}"'] if format.unit else []
    if _is_plain(cells.text):
        return remarks
    read = np.isfinite(values)
    signs = pc.struct_field(pc.extract_regex(cells.text, f"(?P<sign>%|{CURRENCY})"), "sign")
    signed = read & matches(signs, ".")
    if not signed.any():
        return remarks
    sign = signs[int(signed.argmax())].as_py()
    same = signed & matches(signs, rf"^\Q{sign}\E$")
    # Beside 45%, a bare 30 may be 30% or 3000%, unless a spreadsheet stored it as a fraction.
    bare = read & ~signed & (values != 0) & ~(cells.stored_as_number & (np.abs(values) <= 1))
    if (other := (signed & ~same) | (bare & (sign == "%"))).any():
        raise GlassnetError(
            f'column "{format.name}" mixes units: {cells.quote(same)} and {cells.quote(other)}; '
            "write all its cells in one unit"
        )
    return [*remarks, "percentages read as fractions, 45% as 0.45" if sign == "%" else f"in {sign}"]


def _is_plain(text: pa.Array) -> bool:
    """Whether a column has digits and punctuation only. One look at its bytes is faster than one per cell."""
    return not bytes(text.buffers()[2] or b"").translate(None, b"0123456789.,+-eE")
