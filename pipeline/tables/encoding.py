"""From typed columns to a network's inputs, with statistics from the training rows only.

Every input has mean zero on the training rows, so zero stands for "nothing known": it is what a missing
number, an unseen category and a column that was constant in training all become.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pandas as pd

from ..base.scaling import Scale
from .cells import Cells
from .conventions import Conventions
from .formats import ColumnFormat
from .level_means import LevelMeans, TrainingTargets
from .names import find_name
from .table import Table

MAX_DEVIATIONS = 1e6  # a wild value outside the training rows must not overflow float32
MAX_LEVELS = 50
MIN_ROWS_PER_INPUT = 2
# A saved model lists its levels, and a rare one could point to a person. Among many levels it may be a name.
MIN_ROWS_PER_LEVEL, MIN_ROWS_AMONG_MANY, MANY_LEVELS = 5, 10, 20
MIN_ROWS_FOR_CYCLES = 50
JUDGED_ROWS, JUDGED_INPUTS = 10_000, 2000
CYCLES = {"date": (365.2425, 7.0, 1.0), "time": (24.0, 12.0)}  # in days; in hours


@dataclass(frozen=True)
class Quantity:
    """A number, date or time: standardized, then its place in each cycle, then whether it is missing."""

    mean: float
    deviation: float  # 0 for a constant
    periods: list[float]
    wave_means: list[float]
    missing_share: float  # 0 if gaps are too rare to learn from
    extent: tuple[float, float] = (-3, 3)  # of the training rows, in deviations; version 1 does not record it
    has_trend: bool = True  # if not, only the cycles count

    @classmethod
    def fit(cls, values: np.ndarray, cycles: tuple[float, ...]) -> Quantity:
        known = values[~np.isnan(values)]
        gaps = len(values) - len(known)
        missing_share = gaps / len(values) if len(known) and gaps >= MIN_ROWS_PER_INPUT else 0.0
        if not len(known) or known.min() == known.max():
            return cls(0.0, 0.0, [], [], missing_share)
        periods = [period for period in cycles if _shows_cycle(known, period)]
        wave_means = [float(cyclic.mean()) for cyclic in _cycle_inputs(known, periods)]
        scale = Scale.of(known)
        low, high = scale.apply(np.array([known.min(), known.max()])).tolist()
        return cls(scale.centre, scale.spread, periods, wave_means, missing_share, (low, high))

    def strangers(self, column: pd.Series) -> np.ndarray:
        """Values beyond the training range by over half its length."""
        low, high = self.extent
        distances = np.abs(_as_floats(column) - self.mean - self.deviation * (low + high) / 2)
        return (distances > self.deviation * (high - low)) & bool(self.deviation and self.has_trend)

    @property
    def width(self) -> int:
        return 1 + len(self.wave_means) + bool(self.missing_share)

    def write(self, column: pd.Series, inputs: np.ndarray) -> None:
        values = _as_floats(column)
        missing = np.isnan(values)
        if self.deviation and self.has_trend:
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
    """A category: an input for each common level, one that the others share, and the levels' means."""

    labels: list[str | None]  # None is the level of missing cells
    shares: list[float]  # of the labels, then of the rare levels if they are enough to learn from
    means: LevelMeans | None = None

    @classmethod
    def fit(cls, column: pd.Series, training: TrainingTargets) -> Levels:
        labels, codes = [None, *column.cat.categories], column.cat.codes.to_numpy().astype(int) + 1
        counts = np.bincount(codes, minlength=len(labels))
        commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
        enough = MIN_ROWS_AMONG_MANY if len(labels) > MANY_LEVELS else MIN_ROWS_PER_LEVEL
        common = np.sort(commonest[counts[commonest] >= enough])
        rare = len(column) - counts[common].sum()
        sizes = [*counts[common], *([rare] if rare >= MIN_ROWS_PER_INPUT else [])]
        means = LevelMeans.fit(column, training, ~np.isin(codes, common)) if rare else None
        if len(sizes) < 2:
            return cls([], [], means)
        return cls([labels[level] for level in common], [float(size / len(column)) for size in sizes], means)

    @property
    def width(self) -> int:
        return max(1, len(self.shares) + (self.means.means.shape[1] if self.means else 0))

    def write(self, column: pd.Series, inputs: np.ndarray) -> None:
        levels = self._places(column)
        learned = levels < len(self.shares)
        for place, share in enumerate(self.shares):
            inputs[place] = ((levels == place) - share) * learned
        if self.means:
            inputs[len(self.shares) :] = np.pad(self.means.means, [(0, 1), (0, 0)])[
                self.means.places(column)
            ].T

    def strangers(self, column: pd.Series) -> np.ndarray:
        """Cells whose level the model does not know."""
        unnamed = (self._places(column) == len(self.labels)) & column.notna().to_numpy()
        return unnamed & (self.means.places(column) < 0) if self.means else unnamed

    def _places(self, column: pd.Series) -> np.ndarray:
        values = pd.Categorical(column)
        place_of = {label: place for place, label in enumerate(self.labels)}
        return np.array([place_of.get(label, len(place_of)) for label in [*values.categories, None]])[
            values.codes
        ]


@dataclass(frozen=True)
class Encoder:
    formats: list[ColumnFormat]
    codes: list[Quantity | Levels]

    @classmethod
    def fit(cls, table: Table, train_rows: np.ndarray, groups: np.ndarray | None = None) -> Encoder:
        codes: list[Quantity | Levels] = []
        training = TrainingTargets(table, train_rows, groups)
        for format in table.formats:
            column = table.features[format.name]
            if format.kind == "category":
                codes.append(Levels.fit(column.iloc[train_rows], training))
            else:
                codes.append(Quantity.fit(_as_floats(column)[train_rows], CYCLES.get(format.kind, ())))
        return cls(table.formats, codes)

    def for_training(
        self, table: Table, train_rows: np.ndarray, groups: np.ndarray | None = None
    ) -> np.ndarray:
        """The training rows' inputs, in which a level's mean never holds the row's own target."""
        features, training = table.features.iloc[train_rows], TrainingTargets(table, train_rows, groups)
        inputs = self.encode(features)
        for name, code, places in zip(self.names, self.codes, self.players, strict=True):
            if isinstance(code, Levels) and (own := code.means):
                means = training.means_of_others(own.places(features[name]), own.shrinkage)
                inputs[:, places[len(code.shares) :]] = means / own.spread
        return inputs

    def without_false_trend(self, table: Table, name: str, rows: np.ndarray, groups: np.ndarray) -> Encoder:
        """Time itself lets a model memorize each period, so it stays only if it helps to predict later rows.

        A linear model judges that, on the latest of the training `rows`. Their `groups` rise with time.
        """
        place = self.names.index(name)
        if not isinstance(code := self.codes[place], Quantity):
            return self
        some = slice(None, None, max(1, len(rows) // JUDGED_ROWS))
        inputs, time = self.for_training(table, rows, groups)[some].astype(float), self.players[place][0]
        targets, earlier = (
            TrainingTargets(table, rows, groups).targets[some],
            groups[some] <= 0.7 * groups.max(),
        )

        def error_with(trend: np.ndarray) -> float:
            inputs[:, time] = trend
            centre, level = inputs[earlier].mean(axis=0), targets[earlier].mean(axis=0)
            known = inputs[earlier] - centre
            slopes = np.linalg.solve(
                known.T @ known + np.eye(len(centre)), known.T @ (targets[earlier] - level)
            )
            return np.square((inputs[~earlier] - centre) @ slopes + level - targets[~earlier]).sum()

        if self.width > JUDGED_INPUTS or earlier.all() or not earlier.any():
            return self
        # A network's ramps are flat beyond the last date that it saw.
        if error_with(inputs[:, time].clip(max=inputs[earlier, time].max())) < 0.8 * error_with(np.zeros(1)):
            return self
        return Encoder(
            self.formats, [*self.codes[:place], replace(code, has_trend=False), *self.codes[place + 1 :]]
        )

    def without_rare_text(self) -> Encoder:
        """The same encoding, naming no cell of the table but the levels that have an input of their own."""
        labels = [code.labels if isinstance(code, Levels) else [] for code in self.codes]
        return Encoder(list(map(ColumnFormat.knowing_only, self.formats, labels, strict=True)), self.codes)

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

    def parse(self, column: Callable[[str], Cells], conventions: Conventions) -> pd.DataFrame:
        """Raw rows as `Table.features`: read as the table was, unless they show other conventions."""
        features = {}
        for format in self.formats:
            cells = column(format.name)
            features[format.name] = conventions.adapt(format, cells).parse(cells)
        return pd.DataFrame(features, copy=False)

    def parse_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        given = [str(name) for name in frame.columns]
        return self.parse(
            lambda name: Cells.from_series(frame.iloc[:, find_name(name, given)]), Conventions([])
        )
