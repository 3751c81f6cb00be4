"""Which columns become features, and the note that tells the user why."""

import re

import numpy as np
import pandas as pd

from .cells import Cells, matches
from .conventions import Conventions
from .formats import ColumnFormat, ColumnKind, Values
from .inference import Column, TooManyCategories, infer_column
from .limits import MAX_CATEGORIES
from .names import counted, option
from .outliers import doubts_on
from .table import ColumnNote

CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|zip|zipcode|postcode|postal.?code)$|^id[\W_]|^(index|unnamed: \d+)$)|[a-z](Id|ID)$"
)
# These also name amounts, so they mark a code only where no value repeats.
SERIAL_NAME = re.compile(r"(?i:(^|[\W_])(no|nr|number|code|key|phone)\.?$|#$)|[a-z](No|Nr|Number|Code)$")
FIRST_ROW_NUMBERS = (0, 1, 100, 101, 1000, 1001)
LAST_YEAR = 2100
DESCRIPTIONS = {"number": "numbers", "date": "dates", "time": "times, in hours"}


def read_feature(
    name: str, cells: Cells, conventions: Conventions, forced: ColumnKind | None
) -> tuple[ColumnNote, Column | None]:
    """The column's note, which says whether it is used, and the column unless it has too many categories."""
    is_code = not forced and _is_code(name, cells.sample())
    as_code = [f"read as codes, unless you give {option('numbers', name)}"] if is_code else []
    try:
        kind = "category" if is_code else forced
        column = infer_column(name, cells, conventions, kind, merge_spellings=not forced)
    except TooManyCategories as many:
        reason = f"left out: it has {many.count:,} different values, and the limit is {MAX_CATEGORIES:,}"
        return ColumnNote.of(name, "identifier", False, [reason, *map(str, many.remarks), *as_code]), None
    format, values, remarks = column.format, column.values, column.remarks + as_code
    if unusable := _why_unusable(format, values, forced):
        verdict, reason = unusable
        return ColumnNote.of(name, verdict, False, [f"left out: {reason}", *map(str, remarks)]), column
    description = DESCRIPTIONS.get(format.kind, counted(len(format.categories), "category", "categories"))
    if gaps := int(pd.isna(values).sum()):
        treatment = "kept as a category" if format.kind == "category" else "filled with the training mean"
        remarks.append(f"{counted(gaps, 'missing cell')} {treatment}")
    if format.kind == "number":
        remarks += doubts_on(np.asarray(values), cells.rows)
    return ColumnNote.of(name, format.kind, True, [description, *remarks]), column


def _is_code(name: str, sample: Cells) -> bool:
    """Whether the column's digits name things, as a postcode's do, rather than measure them."""
    whole = matches(sample.text, r"^\d+(\.0)?$")
    if not whole.any() or matches(sample.text, r"^-?\d*[.,]\d*[1-9]\d*$").any():
        return False
    if CODE_NAME.search(name) or (SERIAL_NAME.search(name) and len(sample.text.unique()) == len(whole)):
        return True
    padded = matches(sample.text, r"^\d{5,}$").all() and matches(sample.text, "^0").any()
    return bool(padded or matches(sample.text, r"^\d{15,}$").all())


def _why_unusable(format: ColumnFormat, values: Values, forced: ColumnKind | None) -> tuple[str, str] | None:
    present = values[~pd.isna(values)]
    if not len(present):
        return "empty", "it has no values"
    if len(present) == len(values) and (present == present[0]).all():
        return "constant", "it is the same in every row"
    distinct = len(format.categories)
    if forced:
        return None
    if format.kind == "number" and _counts_rows(np.asarray(values)):
        return "identifier", f"it numbers the rows; {option('numbers', format.name)} keeps it"
    keep = f"{option('categories', format.name)} keeps it"
    mostly_different = distinct > (0.5 if distinct > 20 else 0.85) * len(present) and distinct > 2
    words = np.mean([len(label.split()) for label in format.categories] or [0])
    if words > 4 and (mostly_different or distinct > 100):
        return "text", f"it is free text; {keep}"
    if mostly_different:
        return "identifier", f"it has {distinct:,} different values in {len(present):,} cells; {keep}"
    return None


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the values are 1, 2, 3, … or the like in any order, with a few gaps for removed rows."""
    # Ages and years also run in steps of one, but start elsewhere.
    starts_a_count = values.min() in FIRST_ROW_NUMBERS or values.min() > LAST_YEAR
    if not (starts_a_count and np.ptp(values) <= 1.1 * len(values) and (values % 1 == 0).all()):
        return False
    return len(np.unique(values)) == len(values)
