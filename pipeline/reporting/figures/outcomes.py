"""A sweep's outcome against the settings that it varies."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import COLOURS, GREY, MARKERS, canvas, short

MOST_TICKS, MOST_LINES_NAMED = 12, 14


@dataclass(frozen=True)
class Panel:
    setting: str
    ticks: list[str]
    lines: Mapping[str, Mapping[str, Sequence[float]]]  # by label, then tick: each seed's value, ∞ for never
    title: str = ""


def outcomes(panels: Sequence[Panel], outcome: str) -> Figure:
    columns = min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    names = [*dict.fromkeys(label for panel in panels for label in panel.lines)]  # one colour in every panel
    width = max(7.6, 3.3 * columns)
    side_by_side = max(1, int(width / (0.8 + 0.085 * min(60, max(map(len, names))))))  # in the legend
    size = (width, 1.4 + 2.8 * rows + 0.22 * math.ceil(min(len(names), MOST_LINES_NAMED) / side_by_side))
    settings = ", ".join(dict.fromkeys(panel.setting or "seed" for panel in panels))
    figure, grid = canvas(
        f"{outcome[0].upper()}{outcome[1:]} against {settings}", rows, columns, size=size, sharey=True
    )
    values = np.concatenate([x for panel in panels for line in panel.lines.values() for x in line.values()])
    highest = values[np.isfinite(values)].max(initial=0) or 1
    never = 1.18 * highest  # the height at which runs without an outcome are marked
    for axes, panel in zip(grid, panels, strict=False):
        _draw(axes, panel, never, names)
    for axes in grid[len(panels) :]:
        axes.set_axis_off()
    for axes in grid[::columns]:
        axes.set_ylabel(outcome)
    if not np.isfinite(values).all():
        ticks = [tick for tick in grid[0].get_yticks() if 0 <= tick <= highest and np.isfinite(values).any()]
        grid[0].set_yticks([*ticks, never], [*(f"{tick:,g}" for tick in ticks), "never"])
        grid[0].set_ylim(0, 1.27 * highest)
        for axes in grid[: len(panels)]:
            axes.axhspan(1.09 * highest, 1.27 * highest, color=GREY, alpha=0.15, linewidth=0)
    lines = {x.get_label(): x for axes in grid for x in axes.get_legend_handles_labels()[0]}
    if 0 < len(lines) <= MOST_LINES_NAMED:
        figure.legend(handles=[*lines.values()], loc="outside lower center", ncols=side_by_side)
    return figure


def _draw(axes: Axes, panel: Panel, never: float, names: list[str]) -> None:
    lane = 0.84 / len(panel.lines)
    for index, (label, by_tick) in enumerate(panel.lines.items()):
        look: dict[str, Any] = {
            "color": COLOURS[names.index(label) % len(COLOURS)],
            "marker": MARKERS[names.index(label) % (len(MARKERS) - 1)],
        }
        places = np.array([panel.ticks.index(x) for x in by_tick]) + lane * (index + 0.5) - 0.42
        medians = np.array([np.median(seeds) for seeds in by_tick.values()])
        axes.plot(
            places,
            np.where(np.isfinite(medians), medians, np.nan),
            label=short(label, 60),
            markevery=[],
            **look,
        )
        for place, seeds in zip(places, by_tick.values(), strict=True):
            # Side by side, as equal outcomes would hide one another.
            beside = place + lane * ((np.arange(len(seeds)) + 0.5) / len(seeds) - 0.5)
            axes.plot(beside, seeds, linestyle="", markersize=3.6, **look)
            if endless := int(np.isinf(seeds).sum()):
                axes.text(
                    place, never, str(endless), color=look["color"], ha="center", va="center", fontsize=8
                )
    every = math.ceil(len(panel.ticks) / MOST_TICKS)
    labels = [short(tick, 18) for tick in panel.ticks[::every]]
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 30 else {}
    axes.set_xticks(range(0, len(panel.ticks), every), labels, **slanted)
    axes.set_title(short(panel.title, 36))
    axes.set(xlabel=panel.setting or "all seeds", xlim=(-0.5, len(panel.ticks) - 0.5))
