"""Which columns become features, and the note that tells the user why."""

import re

import numpy as np
import pandas as pd

from .cells import Cells
from .conventions import Conventions
from .formats import ColumnFormat, Kind
from .inference import infer_format
from .limits import MAX_CATEGORIES
from .names import counted, option
from .table import ColumnNote

Values = np.ndarray | pd.Categorical

CODE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|zip|zipcode|postcode|postal.?code)$|^id[\W_]|^(index|unnamed: \d+)$)|[a-z](Id|ID)$"
)
DESCRIPTIONS = {"number": "numbers", "date": "dates", "time": "times, in hours"}


def read_feature(
    name: str, cells: Cells, conventions: Conventions, forced: Kind | None
) -> tuple[ColumnNote, tuple[ColumnFormat, Values] | None]:
    """The column's note, and its format and values unless it is left out."""
    is_code = CODE_NAME.search(name) and not forced
    format, remarks = infer_format(name, cells, conventions, "category" if is_code else forced)
    values = format.parse(cells)
    if is_code:
        remarks.append(f"its name says that it is a code; {option('numbers', name)} reads it as numbers")
    if unusable := _why_unusable(format, values, forced):
        kind, reason = unusable
        return ColumnNote(name, kind, False, sentence([f"left out: {reason}", *remarks])), None
    description = DESCRIPTIONS.get(format.kind, f"{len(format.categories):,} categories")
    if gaps := int(pd.isna(values).sum()):
        treatment = "kept as a category" if format.kind == "category" else "filled with the training mean"
        remarks.append(f"{counted(gaps, 'missing cell')} {treatment}")
    remarks += suspected_marker(format, values)
    return ColumnNote(name, format.kind, True, sentence([description, *remarks])), (format, values)


def sentence(clauses: list[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}."


def _why_unusable(format: ColumnFormat, values: Values, forced: Kind | None) -> tuple[str, str] | None:
    present = values[~pd.isna(values)]
    if not len(present):
        return "empty", "it has no values"
    if len(present) == len(values) and (present == present[0]).all():
        return "constant", "it is the same in every row"
    distinct = len(format.categories)
    if distinct > MAX_CATEGORIES:
        return "identifier", f"it has {distinct:,} different values, and the limit is {MAX_CATEGORIES:,}"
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
    """Whether the values are 0, 1, 2, … or 1, 2, 3, … in any order, with a few gaps where rows were removed."""
    if not (values.min() in (0, 1) and values.max() <= 1.1 * len(values) and (values % 1 == 0).all()):
        return False
    return len(np.unique(values)) == len(values)


def suspected_marker(format: ColumnFormat, values: Values) -> list[str]:
    """A remark on a repeated negative number far below all others, as -999 is."""
    if format.kind != "number":
        return []
    numbers = np.asarray(values)
    lowest = np.nanmin(numbers)
    count = int((numbers == lowest).sum())
    if lowest > -9 or count < 3 or ((numbers > lowest) & (numbers < lowest / 4)).any():
        return []
    return [
        f"{lowest:g} stands apart in {count:,} cells: if it marks a missing value, give missing={lowest:g}"
    ]
