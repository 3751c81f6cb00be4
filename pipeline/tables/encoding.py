"""From typed columns to a network's inputs, with statistics from the training rows only.

Every input has mean zero on the training rows, so zero stands for "nothing known": it is what a missing
number, an unseen category and a column that was constant in training all become.
"""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from ..base.scaling import Scale
from .cells import Cells
from .formats import ColumnFormat
from .names import find_name
from .table import Table

MAX_DEVIATIONS = 1e6  # a wild value outside the training rows must not overflow float32
MAX_LEVELS = 50
MIN_ROWS_PER_INPUT = 2
# A saved model lists its levels, and a rare one could point to a person. Among many levels it may be a name.
MIN_ROWS_PER_LEVEL, MIN_ROWS_AMONG_MANY, MANY_LEVELS = 5, 10, 20
MIN_ROWS_FOR_CYCLES = 50
CYCLES = {"date": (365.2425, 7.0, 1.0), "time": (24.0, 12.0)}  # in days; in hours


@dataclass(frozen=True)
class Quantity:
    """A number, date or time: standardized, then its place in each cycle, then whether it is missing."""

    mean: float
    deviation: float  # 0 for a constant
    periods: list[float]
    wave_means: list[float]
    missing_share: float  # 0 if gaps are too rare to learn from

    @classmethod
    def fit(cls, values: np.ndarray, cycles: tuple[float, ...]) -> "Quantity":
        known = values[~np.isnan(values)]
        gaps = len(values) - len(known)
        missing_share = gaps / len(values) if len(known) and gaps >= MIN_ROWS_PER_INPUT else 0.0
        if not len(known) or known.min() == known.max():
            return cls(0.0, 0.0, [], [], missing_share)
        periods = [period for period in cycles if _shows_cycle(known, period)]
        wave_means = [float(cyclic.mean()) for cyclic in _cycle_inputs(known, periods)]
        scale = Scale.of(known)
        return cls(scale.centre, scale.spread, periods, wave_means, missing_share)

    @property
    def width(self) -> int:
        return 1 + len(self.wave_means) + bool(self.missing_share)

    def write(self, column: pd.Series, inputs: np.ndarray) -> None:
        values = _as_floats(column)
        missing = np.isnan(values)
        if self.deviation:
            inputs[0] = np.clip((values - self.mean) / self.deviation, -MAX_DEVIATIONS, MAX_DEVIATIONS)
        for place, cyclic in enumerate(_cycle_inputs(values, self.periods)):
            inputs[1 + place] = cyclic - self.wave_means[place]
        inputs[:, missing] = 0
        if self.missing_share:
            inputs[-1] = missing - self.missing_share


def _as_floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column.to_numpy() - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
    return column.to_numpy(float)


def _cycle_inputs(values: np.ndarray, periods: list[float]) -> list[np.ndarray]:
    return [f(2 * np.pi * (values % period) / period) for period in periods for f in (np.cos, np.sin)]


def _shows_cycle(values: np.ndarray, period: float) -> bool:
    return (
        len(values) >= MIN_ROWS_FOR_CYCLES and np.ptp(values) > 0.9 * period and np.ptp(values % period) > 0
    )


@dataclass(frozen=True)
class Levels:
    """A category: one input for each common level, and one that the rare and unseen levels share."""

    labels: list[str | None]  # None is the level of missing cells
    shares: list[float]  # of the labels, then of the rare levels if they are enough to learn from

    @classmethod
    def fit(cls, column: pd.Series) -> "Levels":
        labels = [None, *column.cat.categories]
        counts = np.bincount(column.cat.codes.to_numpy().astype(int) + 1, minlength=len(labels))
        commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
        enough = MIN_ROWS_AMONG_MANY if len(labels) > MANY_LEVELS else MIN_ROWS_PER_LEVEL
        common = np.sort(commonest[counts[commonest] >= enough])
        rare = len(column) - counts[common].sum()
        sizes = [*counts[common], *([rare] if rare >= MIN_ROWS_PER_INPUT else [])]
        if len(sizes) < 2:
            return cls([], [])
        return cls([labels[level] for level in common], [float(size / len(column)) for size in sizes])

    @property
    def width(self) -> int:
        return max(1, len(self.shares))

    def write(self, column: pd.Series, inputs: np.ndarray) -> None:
        values = pd.Categorical(column)
        place_of = {label: place for place, label in enumerate(self.labels)}
        places = np.array([place_of.get(label, len(place_of)) for label in [*values.categories, None]])
        levels = places[values.codes]
        learned = levels < len(self.shares)
        for place, share in enumerate(self.shares):
            inputs[place] = ((levels == place) - share) * learned


@dataclass(frozen=True)
class Encoder:
    formats: list[ColumnFormat]
    codes: list[Quantity | Levels]

    @classmethod
    def fit(cls, table: Table, train_rows: np.ndarray) -> "Encoder":
        codes: list[Quantity | Levels] = []
        for format in table.formats:
            column = table.features[format.name]
            if format.kind == "category":
                codes.append(Levels.fit(column.iloc[train_rows]))
            else:
                codes.append(Quantity.fit(_as_floats(column)[train_rows], CYCLES.get(format.kind, ())))
        return cls(table.formats, codes)

    def without_rare_text(self) -> "Encoder":
        """The same encoding, naming no cell of the table but the levels that have an input of their own."""
        labels = [code.labels if isinstance(code, Levels) else [] for code in self.codes]
        return Encoder(list(map(ColumnFormat.knowing_only, self.formats, labels)), self.codes)

    @property
    def names(self) -> list[str]:
        return [format.name for format in self.formats]

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    @property
    def players(self) -> list[list[int]]:
        """The inputs that belong to each source column."""
        ends = accumulate(code.width for code in self.codes)
        return [list(range(end - code.width, end)) for code, end in zip(self.codes, ends, strict=True)]

    def encode(self, features: pd.DataFrame) -> np.ndarray:
        """Rows of `Table.features` as float32 inputs, shaped (row, input)."""
        inputs = np.zeros((self.width, len(features)), np.float32)
        for name, code, places in zip(self.names, self.codes, self.players, strict=True):
            code.write(features[name], inputs[places[0] : places[-1] + 1])
        return np.ascontiguousarray(inputs.T)

    def encode_raw(self, frame: pd.DataFrame) -> np.ndarray:
        """The same for rows as they stand in the user's file, which are parsed as the table was."""
        given = [str(name) for name in frame.columns]
        features = {
            format.name: format.parse(Cells.from_series(frame.iloc[:, find_name(format.name, given)]))
            for format in self.formats
        }
        return self.encode(pd.DataFrame(features, copy=False))
