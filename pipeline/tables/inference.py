"""Deciding what a column holds."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..base.errors import GlassnetError
from ..base.files import digest
from .cells import Cells, matches
from .conventions import Conventions
from .dates import FIRST_SHORT_YEAR, SHORT_YEAR, parse_dates, parse_times
from .formats import (
    ALWAYS_MISSING,
    MISSING_VALUES,
    ColumnFormat,
    ColumnKind,
    Values,
    category_key,
    category_labels,
    spellings,
)
from .limits import MAX_CATEGORIES
from .names import counted, option
from .numerals import CURRENCY, NUMBER_AND_UNIT, parse_numbers, shared_unit
from .table import Doubt

FEW_VALUES = 10
FEW_STRAYS = 3
FEW_UNITS = 4
DIGIT = r"\pN"  # of any script
DATE_NAME = re.compile(r"date|datum|day|time|dob|_at$", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    format: ColumnFormat
    values: Values
    remarks: list[str]  # on whatever the user might not expect


class TooManyCategories(Exception):
    """Raised before the labels are sorted and merged, which would take long."""

    def __init__(self, count: int, remarks: list[str]) -> None:
        self.count, self.remarks = count, remarks


def infer_column(
    name: str, cells: Cells, conventions: Conventions, forced: ColumnKind | None, *, merge_spellings: bool
) -> Column:
    markers = conventions.reading.missing
    missing = spellings([*ALWAYS_MISSING, *MISSING_VALUES, *markers])
    present = cells.without(missing)
    kind = forced or _likely_kind(name, present.sample())
    if kind == "category":
        remarks = [] if forced else _remarks_on_units(present.sample())
        return _categories(name, cells, markers, remarks, merge_spellings)

    format = _value_format(ColumnFormat(name, kind, missing), present, conventions)
    values = format.read(present)
    strays = present.filled & pd.isna(values)
    if strays.any() and not forced and not _are_slips(kind, present, values, strays):
        remarks = [Doubt(f"mixes {kind}s with text, as in row {present.rows[strays.argmax()]}")]
        remarks += [f"{option('numbers', name)} reads such text as missing"] if kind == "number" else []
        return _categories(name, cells, markers, remarks, merge_spellings)

    # A word says that the value is unknown. A cell with digits ("<5", "1O") has a value that would be lost,
    # so it stays, to be refused.
    words = strays if forced or not strays.any() else strays & ~matches(present.text, DIGIT)
    remarks = []
    if words.any():
        count = counted(words.sum(), "cell")
        remarks = [Doubt(f"{count} without a {kind}, such as {present.quote(words)}, read as missing")]
        texts = present.text.filter(words).unique().to_pylist()
        format, present = replace(format, strays=[digest(text) for text in texts]), present.without(texts)
    values = format.checked(present, values)
    return Column(format, values, remarks + _remarks_on_marks(format, present, values))


def _categories(name: str, cells: Cells, markers: list[str], remarks: list[str], merge: bool) -> Column:
    missing = spellings([*ALWAYS_MISSING, *markers])
    texts = cells.without(missing).text.unique().drop_null()
    if len(texts) > MAX_CATEGORIES:
        raise TooManyCategories(len(texts), remarks)
    marker_keys = set(map(category_key, markers))
    marked = [text for text in texts.to_pylist() if category_key(text) in marker_keys]
    labels = category_labels(cells.without(missing + marked), merge=merge)
    if merged := len(texts) - len(marked) - len(labels):
        remarks = [
            *remarks,
            f"{counted(merged, 'spelling')} merged with others that differ in case or spacing",
            f"{option('categories', name)} keeps them apart",
        ]
    format = ColumnFormat(name, "category", missing + marked, categories=labels)
    return Column(format, format.parse(cells), remarks)


def _likely_kind(name: str, sample: Cells) -> ColumnKind:
    if not matches(sample.text, r"[\d０-９]").any():
        return "category"
    unit = shared_unit(sample)
    if unit and (pc.count_distinct(sample.text).as_py() <= FEW_VALUES or unit.lower() in ("am", "pm")):
        unit = ""  # "4G" and "5G" are names
    numbers = ~np.isnan(parse_numbers(sample, "point", unit))
    if not numbers.all():
        numbers |= ~np.isnan(parse_numbers(sample, "comma", unit))
    compact_dates = DATE_NAME.search(name) and matches(sample.text, r"^(19|20)\d\d[01]\d[0-3]\d$").all()
    if numbers.all() and not compact_dates:
        return "number"
    found: dict[ColumnKind, np.ndarray] = {
        "number": numbers & (not compact_dates),
        "date": np.isfinite(parse_dates(sample, "dmy")) | np.isfinite(parse_dates(sample, "mdy")),
        "time": np.isfinite(parse_times(sample)),
    }
    kind = max(found, key=lambda kind: found[kind].sum())
    values, others = (len(sample.text.filter(side).unique()) for side in (found[kind], ~found[kind]))
    return kind if found[kind].mean() >= 0.5 or others <= FEW_STRAYS < values else "category"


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


def _are_slips(kind: ColumnKind, cells: Cells, values: np.ndarray, strays: np.ndarray) -> bool:
    """Whether the cells that are not values are exceptions, rather than categories or codes."""
    stray_text = cells.text.filter(strays)
    kinds_of_stray = len(stray_text.unique())
    if kind != "date" and len(pd.unique(values[~pd.isna(values)])) <= FEW_VALUES:  # as in 1, 2, 3, "more"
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
    remarks = ["decimal comma"] if format.decimal == "comma" and matches(cells.text, ",").any() else []
    remarks += [f'in "{format.unit}"'] if format.unit else []
    if cells.is_plain:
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


def _remarks_on_units(sample: Cells) -> list[str]:
    """On categories such as "72 kg" and "150 lb", or "900K" and "1.2M"."""
    texts = sample.text.unique()
    units = pc.struct_field(pc.extract_regex(texts, NUMBER_AND_UNIT), "unit").drop_null()
    # Codes such as 7590-VHVEG and seats such as 12F have many endings.
    if len(texts) > FEW_VALUES and len(units) > len(texts) / 2 and len(units.unique()) <= FEW_UNITS:
        return [Doubt("if its cells are amounts with units, write them all in one unit")]
    return []
