"""The form that every file is brought to: columns of text that remember where they came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from numbers import Number
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SAMPLE_SIZE = 1_000
NO_TEXT = pa.scalar(None, pa.string())


def as_mask(condition: pa.Array) -> np.ndarray:
    return pc.fill_null(condition, False).to_numpy(zero_copy_only=False)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(text, pattern))


@dataclass(frozen=True)
class Cells:
    """One column. `text` is trimmed, and null where a cell is empty."""

    text: pa.Array
    stored_as_number: np.ndarray  # these cells use a decimal point, whatever the file's text does
    rows: np.ndarray  # counted from 1, as the user's editor does

    @classmethod
    def from_arrow(cls, values: pa.Array | pa.ChunkedArray, rows: np.ndarray) -> Cells:
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        kind = values.type
        unspelled = pa.types.is_nested(kind) or pa.types.is_duration(kind) or "binary" in str(kind)
        if unspelled or isinstance(kind, pa.BaseExtensionType):
            return cls.from_objects(values.to_pylist(), rows)
        numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
        text = _spell_numbers(values) if numeric else pc.utf8_trim_whitespace(values.cast(pa.string()))
        return cls(text, np.full(len(rows), numeric), rows).without([""])

    @classmethod
    def from_objects(cls, values: Sequence[Any], rows: np.ndarray) -> Cells:
        objects, types = (np.fromiter(each, object, len(values)) for each in (values, map(type, values)))
        # Most of a sheet is floats, which Arrow spells many times faster than Python does.
        is_float, is_empty = np.equal(types, np.array(float)), np.equal(types, np.array(NoneType))
        floats = _spell_numbers(pa.array(np.where(is_float, objects, 0.0).astype(float), mask=is_empty))
        is_other = ~is_float & ~is_empty
        spelled = pa.array([_spell(value) for value in objects[is_other]], pa.string())
        numeric = is_float.copy()
        numeric[is_other] = [isinstance(value, Number) for value in objects[is_other]]
        cells = cls.from_arrow(pc.replace_with_mask(floats, is_other, spelled), rows)
        return replace(cells, stored_as_number=numeric)

    @classmethod
    def from_series(cls, values: pd.Series) -> Cells:
        rows = np.arange(1, len(values) + 1)
        if values.dtype == object or values.dtype == "category":
            return cls.from_objects(values.astype(object).where(values.notna(), None).tolist(), rows)
        return cls.from_arrow(pa.array(values), rows)

    def joined(self, more: Cells) -> Cells:
        return Cells(
            pa.concat_arrays([self.text, more.text]),
            np.append(self.stored_as_number, more.stored_as_number),
            np.append(self.rows, more.rows),
        )

    @property
    def filled(self) -> np.ndarray:
        return as_mask(self.text.is_valid())

    @property
    def is_plain(self) -> bool:
        """Whether there are only digits and their marks. One look at the bytes beats one for each cell."""
        return not bytes(self.text.buffers()[2] or b"").translate(None, b"0123456789.,+-eE")

    def take(self, places: np.ndarray) -> Cells:
        return Cells(self.text.take(places), self.stored_as_number[places], self.rows[places])

    def sample(self) -> Cells:
        """Filled cells from the whole length of the column."""
        places = np.flatnonzero(self.filled)
        return self.take(places[:: max(1, len(places) // SAMPLE_SIZE)])

    def without(self, markers: Collection[str]) -> Cells:
        marked = pc.is_in(self.text, pa.array(list(markers), pa.string()))
        return replace(self, text=pc.if_else(marked, NO_TEXT, self.text)) if marked.true_count else self

    def distinct(self) -> tuple[pa.Array, np.ndarray]:
        """The different texts, and each cell's place among them (-1 where it is empty)."""
        encoded = self.text.dictionary_encode()
        return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()

    def first(self, where: np.ndarray) -> str:
        return self.text[int(where.argmax())].as_py()

    def quote(self, where: np.ndarray) -> str:
        """The first of the chosen cells, for a message."""
        return f'"{self.first(where)[:60]}" in row {self.rows[where.argmax()]}'


def _spell_numbers(numbers: pa.Array) -> pa.Array:
    text = numbers.cast(pa.string())
    if pa.types.is_float64(numbers.type):
        # Arrow would write a long code, such as a telephone number, as 1.2345678901e+10.
        values = numbers.to_numpy(zero_copy_only=False)
        if (long := (np.abs(values) >= 1e10) & (np.abs(values) < 1e18) & (values == np.floor(values))).any():
            return pc.replace_with_mask(text, long, pa.array(values[long].astype(np.int64)).cast(pa.string()))
    return text


def _spell(value: Any) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return str(value)


@dataclass(frozen=True)
class Sheet:
    """Everything in a sheet or a text file: titles, header, data and notes."""

    columns: list[Cells]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    fields_per_row: np.ndarray | None = None  # text files only

    @property
    def rows(self) -> np.ndarray:
        return self.columns[0].rows

    @cached_property
    def filled(self) -> np.ndarray:
        """How many filled cells each row has."""
        return sum((column.filled for column in self.columns), start=np.zeros(len(self.rows), int))

    def row(self, place: int) -> list[str]:
        return [column.text[place].as_py() or "" for column in self.columns]
