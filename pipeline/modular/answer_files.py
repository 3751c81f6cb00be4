"""A user's own operation, from a file: a list of `a, b, answer`, or a square of answers."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from ..base.errors import GlassnetError
from ..tables.files import read_file
from ..tables.settings import UNSPECIFIED
from .groups import MAX_ORDER, MIN_ORDER, Table

MAX_FILE_BYTES = 50_000_000
NO_ANSWER = ["", "-", "?", "na", "n/a", "nan", "none", "null"]
HEADS = {"a": 0, "x": 0, "left": 0, "b": 1, "y": 1, "right": 1, "answer": 2, "result": 2}
LAYOUTS = "give three columns a, b and answer, or a square with a row for each a and a column for each b"


def read_answers(path: Path) -> tuple[Table, list[str]]:
    """The table, with −1 where a pair has no answer, and the elements' names in the table's order."""
    try:
        if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
            raise GlassnetError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        cells = _cells(path)
        places = [HEADS.get(name.lower()) for name in cells[0]]
        if len(cells) > len(places) > 3 and all(places.count(place) == 1 for place in range(3)):
            cells = cells[:, [place is not None for place in places]]
        elif len(places) == 4 and len(cells) > 5 and not cells[0, 0]:  # the index that pandas and R write
            cells = cells[:, 1:]
        is_list = cells.shape[1] == 3 and len(cells) > 4
        return _table(_from_list(cells) if is_list else _from_square(cells))
    except GlassnetError as problem:
        raise GlassnetError(f"{path}: {problem}") from None


def _cells(path: Path) -> np.ndarray:
    """Without titles, notes, and empty rows and columns."""
    sheet = next(read_file(path, "", UNSPECIFIED), None)
    if sheet is None or not (sheet.filled > 1).any():
        raise GlassnetError(f"it holds no table; {LAYOUTS}")
    texts = (column.text.fill_null("").to_numpy(zero_copy_only=False) for column in sheet.columns)
    first, last = np.flatnonzero(sheet.filled > 1)[[0, -1]]
    cells = np.column_stack([*texts])[first : last + 1][sheet.filled[first : last + 1] > 0]
    plain = {text: _plain(text) for text in set(cells.flat)}
    return np.vectorize(plain.get, [object])(cells[:, (cells != "").any(0)])


def _plain(text: str) -> str:
    """One spelling for each element: 3, 3.0 and 3e+00 are the same."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"[-+]?\d{1,9}([.,]\d+([eE][-+]?\d\d?)?|[eE][-+]\d\d?)", text):
        number = float(text.replace(",", "."))
        return str(int(number)) if number.is_integer() else text
    return text


def _from_list(cells: np.ndarray) -> np.ndarray:
    # Elements may be named a and b too, but then the name above the answers is one of them.
    if set(cells[0]) <= set(cells[1:].flat) or all(x.isdigit() for x in cells[0]):
        return cells
    places = [HEADS.get(name.lower(), 2) for name in cells[0]]
    return cells[1:, np.argsort(places)] if sorted(places) == [0, 1, 2] else cells[1:]


def _from_square(cells: np.ndarray) -> np.ndarray:
    (height, width), top, side = cells.shape, cells[0, 1:], cells[1:, 0]
    # A group's bare table also starts with its elements, but its corner is one more of them.
    names_elements = len(set(top)) == len(top) and set(top) == set(side)
    if (
        height == width
        and names_elements
        and (cells[0, 0] in top or cells[0, 0] not in {*cells[1:, 1:].flat} - {""})
    ):
        a, b, answers = side, top, cells[1:, 1:]
    elif height == width:
        a = b = _elements_of_bare(answers := cells)
    elif height == width + 1 and len(set(cells[0])) == width:
        a, b, answers = cells[0], cells[0], cells[1:]
    else:
        raise GlassnetError(f"it has {height:,} rows and {width:,} columns; {LAYOUTS}")
    return np.column_stack([a.repeat(len(b)), np.tile(b, len(a)), answers.ravel()])


def _elements_of_bare(answers: np.ndarray) -> np.ndarray:
    """Numbers from 0 or from 1, or any names if the first row and column are an identity's."""
    given = {x for x in set(answers.flat) if x.lower() not in NO_ANSWER}
    numberings = [(np.arange(len(answers)) + first).astype(str).astype(object) for first in (0, 1)]
    for elements in numberings + [answers[0]] * np.array_equal(answers[0], answers[:, 0]):
        if given <= set(elements) and len(set(elements)) == len(elements):
            return elements
    raise GlassnetError("its first row and its first column must name the same elements, once each")


def _table(triples: np.ndarray) -> tuple[Table, list[str]]:
    inputs = set(triples[:, :2].flat)
    if "" in inputs:
        raise GlassnetError("a row has no a or no b")
    counts = Counter(name for pair in triples[:, :2] for name in set(pair))
    for name, count in counts.items():
        if count == 1 and not name.isdigit() and np.median([*counts.values()]) > 4:
            raise GlassnetError(
                f'"{name[:60]}" is a or b in only one row, so it is no element; correct that row'
            )
    unknown = {x for x in set(triples[:, 2]) - inputs if x.lower() not in NO_ANSWER}
    are_numbers = all(re.fullmatch(r"-?\d{1,18}", x) for x in inputs)
    if strays := sorted(x for x in unknown if not (are_numbers and re.fullmatch(r"-?\d{1,18}", x))):
        raise GlassnetError(f'the answer "{strays[0][:60]}" is not one of the elements that a and b take')
    elements = sorted(inputs | unknown, key=int if are_numbers else str)
    if not MIN_ORDER <= len(elements) <= MAX_ORDER:
        raise GlassnetError(f"it has {len(elements):,} elements; the limits are {MIN_ORDER} and {MAX_ORDER}")
    number = {name: index for index, name in enumerate(elements)}
    numbered = np.vectorize(lambda name: number.get(name, -1), [int])(triples)
    a, b, answers = np.unique(numbered[numbered[:, 2] >= 0], axis=0).T
    for (first, second), count in Counter(zip(a, b, strict=True)).most_common(1):
        if count > 1:
            raise GlassnetError(f"it gives {count} answers for a = {elements[first]}, b = {elements[second]}")
    table = np.full((len(elements), len(elements)), -1)
    table[a, b] = answers
    return table, elements
