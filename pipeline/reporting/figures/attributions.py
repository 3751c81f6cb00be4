"""Attributions of a table's features, shown in the features' own units.

`values` are always shaped (row, feature, output).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..words import cell
from .style import BLUE, COLOURS, GREY, canvas, short

MOST_FEATURES, MOST_OUTPUTS, MOST_LEVELS, MOST_LANES = 15, 3, 12, 5
LOW_TO_HIGH = colormaps["viridis"].with_extremes(bad=GREY)


def _cell(value: Any) -> str:
    return short(cell(value), 16)


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


@dataclass(frozen=True)
class Lane:
    """A line of the summary: one feature's rows, or those of one of its levels."""

    feature: int
    label: str
    rows: np.ndarray
    colours: np.ndarray  # RGBA
    height: float = 1


def _lanes(feature: int, column: pd.Series) -> Iterator[Lane]:
    name, ordered, every = short(column.name, 28), column.dropna().sort_values(), np.arange(len(column))
    if _is_category(column) and ordered.nunique() > 2:
        places, levels = _levels(column, MOST_LANES)
        for place, level in enumerate(levels):
            rows = np.flatnonzero(places == place)
            yield Lane(
                feature,
                f"{short(name, 24)} = {short(level, 22)}",
                rows,
                to_rgba_array([COLOURS[place]] * len(rows)),
                0.6,
            )
        return
    ranks = (column.cat.codes.where(column.notna()) if _is_category(column) else column).rank()
    shares = ((ranks - ranks.min()) / (ranks.max() - ranks.min() or 1)).to_numpy(float)
    span = f"{_cell(ordered.iloc[0])} to {_cell(ordered.iloc[-1])}" if len(ordered) else "missing"
    yield Lane(feature, f"{name}  ({span})", every, LOW_TO_HIGH(shares))


def _levels(column: pd.Series, most: int) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the most common levels, and their names, with "others" last if there are any."""
    labels = column.astype(object).map(lambda level: "missing" if pd.isna(level) else str(level))
    levels = sorted(labels.value_counts().index[: most + (labels.nunique() == most + 1)])
    places = pd.Index(levels).get_indexer(pd.Index(labels)) % (len(levels) + 1)
    return places, levels + ["others"] * int(places.max() == len(levels))


def _swarm(x: np.ndarray, width: float) -> np.ndarray:
    """Offsets within ±0.4 that fan out the dots which would cover each other."""
    bins = pd.Series(np.round(x / width * 90))
    place = bins.groupby(bins).cumcount().to_numpy()
    offsets = (place + 1) // 2 * (-1) ** place
    return offsets * 0.4 / max(offsets.max(), -offsets.min(), 4)


def _leading(sizes: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-sizes, kind="stable")[:count]


def _of(shown: int, total: int, things: str) -> str:
    return "" if shown == total else f" ({shown} of {total} {things})"


def summary(
    values: np.ndarray, features: pd.DataFrame, outputs: Sequence[str], method: str, order: Sequence[int]
) -> Figure:
    order = order[:MOST_FEATURES]
    shown = np.sort(_leading(np.abs(values).mean((0, 1)), MOST_OUTPUTS))
    title = (
        f"Each feature's effect on each row, by {method}"
        + _of(len(order), values.shape[1], "features")
        + _of(len(shown), len(outputs), "classes")
    )
    lanes = [lane for feature in order for lane in _lanes(feature, features.iloc[:, feature])]
    edges = np.cumsum([0, *(lane.height for lane in lanes)])
    middles = (edges[:-1] + edges[1:]) / 2
    size = (6.6 + 1.5 * len(shown), 1.7 + 0.34 * max(edges[-1], 3))
    figure, panels = canvas(title, 1, len(shown), size=size, sharey=True)
    for axes, output in zip(panels, shown, strict=True):
        x, width = (
            [values[lane.rows, lane.feature, output] for lane in lanes],
            np.ptp(values[:, order, output]),
        )
        y = [
            at + lane.height * _swarm(own, width or 1)
            for at, lane, own in zip(middles, lanes, x, strict=True)
        ]
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        for edge, (above, below) in zip(edges[1:], pairwise(lanes), strict=False):
            if above.feature != below.feature:
                axes.axhline(edge, color="#E4E7EB", linewidth=0.8, zorder=0)
        colours = np.vstack([lane.colours for lane in lanes])
        axes.scatter(np.hstack(x), np.hstack(y), 13 if len(values) < 300 else 6, colours, linewidths=0)
        axes.set_xlabel(
            f"effect on{' ' if len(shown) == 1 else chr(10)}{short(outputs[output], 54 // len(shown) + 4)}"
        )
    panels[0].set_yticks(middles, [lane.label for lane in lanes])
    panels[0].set_ylim(edges[-1] + 0.1, -0.1)
    if any(lane.height == 1 for lane in lanes):
        bar = figure.colorbar(
            ScalarMappable(cmap=LOW_TO_HIGH), ax=panels, aspect=40, label="value, in its range"
        )
        bar.set_ticks([0, 1], labels=["low", "high"])
    return figure


def importance(sizes: np.ndarray, ranks: np.ndarray, names: Sequence[str], outputs: Sequence[str]) -> Figure:
    order, repeated = _leading(sizes, MOST_FEATURES), len(ranks) > 1
    title = "How much each feature matters" + _of(len(order), len(names), "features")
    figure, panels = canvas(title, 1, 1 + repeated, size=(8.4, 1.6 + 0.3 * max(len(order), 3)), sharey=True)
    panels[0].barh(range(len(order)), sizes[order], color=BLUE)
    panels[0].set_yticks(range(len(order)), [short(names[feature]) for feature in order])
    panels[0].set_xlabel(
        f"mean absolute effect on\n{short(outputs[0]) if len(outputs) == 1 else 'the classes'}"
    )
    if repeated:
        lowest, lower, median, upper, highest = np.percentile(ranks[:, order], [0, 25, 50, 75, 100], axis=0)
        panels[1].hlines(range(len(order)), lowest, highest, color=GREY, linewidth=1)
        panels[1].hlines(range(len(order)), lower, upper, color=BLUE, linewidth=5)
        panels[1].plot(median, range(len(order)), "o", color="black", markersize=5)
        panels[1].set_xlabel(f"rank over {len(ranks)} splits:\nmedian, middle half and range")
        panels[1].set_xlim(left=0.5)
        panels[1].xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    panels[0].set_ylim(len(order) - 0.4, -0.6)
    return figure


def dependence(
    values: np.ndarray, features: pd.DataFrame, outputs: Sequence[str], order: Sequence[int]
) -> Figure:
    shown = order[:4]
    rows, columns = (2, 2) if len(shown) == 4 else (1, len(shown))
    figure, panels = canvas(
        "How each feature's effect follows its value", rows, columns, size=(8.4, 0.6 + 3 * rows)
    )
    for axes, feature in zip(panels, shown, strict=True):
        column, output = features.iloc[:, feature], np.abs(values[:, feature]).mean(0).argmax()
        axes.axhline(0, color=GREY, linewidth=0.8)
        x = _place_levels(axes, column) if _is_category(column) else column
        axes.plot(x, values[:, feature, output], "o", color=BLUE, markersize=4, alpha=0.55, markeredgewidth=0)
        if column.dtype.kind == "M":
            axes.xaxis.set_major_locator(dates.AutoDateLocator(minticks=2, maxticks=6))
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))
        axes.set(
            xlabel=short(column.name, 120 // (columns + 1)),
            ylabel=f"effect on\n{short(outputs[int(output)], 28)}",
        )
    return figure


def _place_levels(axes: Axes, column: pd.Series) -> np.ndarray:
    places, levels = _levels(column, MOST_LEVELS)
    names = [short(level, 14) for level in levels]
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    return places + np.random.default_rng(0).uniform(-0.2, 0.2, len(places))


def interactions(pairs: np.ndarray, names: Sequence[str], order: Sequence[int]) -> Figure:
    """`pairs` is (row, feature, feature, output), with each pair's effect halved between its two cells."""
    shown = list(order[:10])
    sizes = 2 * np.abs(pairs).mean((0, 3))[np.ix_(shown, shown)]
    figure, (axes,) = canvas("Which pairs of features act together", size=(6.8, 5.4))
    image = axes.imshow(
        np.ma.masked_array(sizes, np.eye(len(shown), dtype=bool)), cmap="Blues", origin="upper", vmin=0
    )
    labels = [short(names[feature], 22) for feature in shown]
    axes.set_xticks(range(len(shown)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(shown)), labels)
    figure.colorbar(image, label="mean absolute joint effect", shrink=0.8)
    return figure
