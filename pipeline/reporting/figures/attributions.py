"""Attributions of a table's features, shown in the features' own units.

`values` are always shaped (row, feature, output).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..words import cell
from .style import BLUE, GREY, ORANGE, canvas, short

MOST_FEATURES, MOST_OUTPUTS, MOST_LEVELS = 15, 3, 12
LOW_TO_HIGH = colormaps["viridis"].with_extremes(bad=GREY)


def _cell(value: Any) -> str:
    return short(cell(value), 16)


def _is_category(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _colours_and_range(column: pd.Series) -> tuple[np.ndarray, str]:
    """Each row's place from 0 to 1 in its column, and what the two ends stand for."""
    ordered = column.dropna().sort_values()
    if ordered.empty or (_is_category(column) and ordered.nunique() > 2):
        return np.full(len(column), np.nan), "categories" if len(ordered) else "missing"
    ranks = (
        (column.cat.codes.where(column.notna()) if _is_category(column) else column).rank().to_numpy(float)
    )
    span = np.nanmax(ranks) - np.nanmin(ranks) or 1
    return (ranks - np.nanmin(ranks)) / span, f"{_cell(ordered.iloc[0])} to {_cell(ordered.iloc[-1])}"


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


def summary(values: np.ndarray, features: pd.DataFrame, outputs: Sequence[str], method: str) -> Figure:
    order = _leading(np.abs(values).mean((0, 2)), MOST_FEATURES)
    shown = np.sort(_leading(np.abs(values).mean((0, 1)), MOST_OUTPUTS))
    title = (
        f"Each feature's effect on each row, by {method}"
        + _of(len(order), values.shape[1], "features")
        + _of(len(shown), len(outputs), "classes")
    )
    size = (7 + 1.4 * len(shown), 1.7 + 0.36 * max(len(order), 3))
    figure, panels = canvas(title, 1, len(shown), size=size, sharey=True)
    colours, ranges = zip(*(_colours_and_range(features.iloc[:, feature]) for feature in order), strict=True)
    for axes, output in zip(panels, shown, strict=True):
        x = values[:, order, output].T
        y = [place + _swarm(row, np.ptp(x) or 1) for place, row in enumerate(x)]
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.scatter(
            x.ravel(),
            np.ravel(y),
            c=LOW_TO_HIGH(np.ravel(colours)),
            s=13 if len(values) < 300 else 6,
            linewidths=0,
        )
        axes.set_xlabel(
            f"effect on{' ' if len(shown) == 1 else chr(10)}{short(outputs[output], 54 // len(shown) + 4)}"
        )
    labels = [
        f"{short(features.columns[feature], 28)}  ({span})"
        for feature, span in zip(order, ranges, strict=True)
    ]
    panels[0].set_yticks(range(len(order)), labels)
    panels[0].set_ylim(len(order) - 0.4, -0.6)
    bar = figure.colorbar(ScalarMappable(cmap=LOW_TO_HIGH), ax=panels, aspect=40, label="feature's value")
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
    labels = column.astype(object).map(lambda level: "missing" if pd.isna(level) else str(level))
    levels = sorted(labels.value_counts().index[:MOST_LEVELS])
    places = pd.Index(levels).get_indexer(pd.Index(labels)) % (len(levels) + 1)
    names = [short(level, 14) for level in levels] + ["others"] * int(places.max() == len(levels))
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    return places + np.random.default_rng(0).uniform(-0.2, 0.2, len(places))


def waterfall(values: np.ndarray, base: float, row: pd.DataFrame, output: str, line: int) -> Figure:
    """`values` are one row's, for one output."""
    order = _leading(np.abs(values), 10)
    steps = list(values[order])
    labels = [f"{short(row.columns[feature], 28)} = {_cell(row.iloc[0, feature])}" for feature in order]
    if rest := len(values) - len(order):
        steps.append(values.sum() - sum(steps))
        labels.append(f"{rest} other feature{'s' * (rest > 1)}")
    end = base + values.sum()
    title = f"Row {line}: from the average of {_cell(float(base))} to {_cell(float(end))}"
    figure, (axes,) = canvas(title, size=(8, 1.5 + 0.34 * max(len(steps), 3)))
    colours = [ORANGE if step > 0 else BLUE for step in steps]
    bars = axes.barh(range(len(steps)), steps, left=base + np.cumsum([0, *steps[:-1]]), color=colours)
    axes.bar_label(
        bars, [f"{step:+.3g}" for step in steps], padding=3, fontsize=9, bbox={"color": "white", "pad": 1}
    )
    axes.axvline(base, color=GREY, linewidth=1, linestyle=":", zorder=0, label="average prediction")
    axes.axvline(end, color=GREY, linewidth=1, zorder=0, label="this row's prediction")
    axes.set_yticks(range(len(steps)), labels)
    axes.use_sticky_edges = False
    axes.margins(x=0.16)
    axes.invert_yaxis()
    axes.set_xlabel(short(output, 60))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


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
