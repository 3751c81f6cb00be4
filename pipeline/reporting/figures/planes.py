"""Classifiers of points in the plane."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from ...networks.models import Layer
from .style import BLUE, GREY, ORANGE, canvas

PROBABILITY = LinearSegmentedColormap.from_list("probability", ["#9CCBE8", "#FFFFFF", "#F5BE96"])
MOST_UNITS_DRAWN = 12


def _points(
    axes: Axes, points: np.ndarray, labels: np.ndarray, names: tuple[str, str] = ("x₁", "x₂")
) -> None:
    for label, (colour, marker) in enumerate([(BLUE, "o"), (ORANGE, "^")]):
        x, y = points[labels == label].T
        axes.plot(x, y, marker, color=colour, markersize=3.6, markeredgewidth=0, label=f"class {label}")
    axes.set(xlabel=names[0], ylabel=names[1])
    axes.set_box_aspect(1)


def _zero_line(axes: Axes, weight: np.ndarray, bias: float) -> None:
    """Where weight · x + bias is zero, without moving the view."""
    if weight.any():
        view = {"xlim": axes.get_xlim(), "ylim": axes.get_ylim()}
        nearest = -bias * weight / (weight @ weight)
        axes.axline(tuple(nearest), tuple(nearest + [-weight[1], weight[0]]), color="black", linewidth=1.2)  # noqa: RUF005
        axes.set(**view)


def boundaries(
    points: np.ndarray, labels: np.ndarray, axis: np.ndarray, surfaces: Mapping[str, np.ndarray]
) -> Figure:
    figure, panels = canvas("Where each model draws the line", 1, len(surfaces), size=(8.6, 4.5))
    for axes, (title, surface) in zip(panels, surfaces.items(), strict=True):
        shading = axes.contourf(axis, axis, surface, levels=np.linspace(0, 1, 11), cmap=PROBABILITY)
        if surface.min() < 0.5 < surface.max():
            axes.contour(axis, axis, surface, levels=[0.5], colors="black", linewidths=1.4)
        _points(axes, points, labels)
        axes.set_title(title)
    figure.colorbar(shading, ax=panels, label="probability of class 1", shrink=0.8)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, markerscale=2)
    return figure


def inside(
    points: np.ndarray,
    labels: np.ndarray,
    axis: np.ndarray,
    layers: Sequence[int],
    first: Layer,
    last_hidden: np.ndarray,
    output: Layer,
) -> Figure:
    columns = 3 if layers[-1] == 2 else 2
    figure, panels = canvas("Inside the network", 1, columns, size=(0.4 + 3.3 * columns, 4))
    _architecture(panels[0], [2, *layers, 1])
    _points(panels[1], points, labels)
    panels[1].set(xlim=axis[[0, -1]], ylim=axis[[0, -1]], title="Each first-layer unit's line")
    for weight, bias in zip(first.weight, first.bias, strict=True):
        _zero_line(panels[1], weight, bias)
    if columns == 3:
        _points(panels[2], last_hidden, labels, ("first unit's activation", "second unit's activation"))
        _zero_line(panels[2], output.weight[0], output.bias[0])
        panels[2].set_title("Last layer, and the output's line")
    return figure


def _architecture(axes: Axes, sizes: Sequence[int]) -> None:
    drawn = [min(size, MOST_UNITS_DRAWN) for size in sizes]
    layers = [[(depth, unit - (size - 1) / 2) for unit in range(size)] for depth, size in enumerate(drawn)]
    for before, after in pairwise(layers):
        axes.plot(*np.array(list(product(before, after))).T, color=GREY, linewidth=0.7)
    size = 16 if max(drawn) <= 8 else 9
    axes.plot(*np.concatenate(layers).T, "o", markersize=size, color="white", markeredgecolor="black")
    axes.set_title("Units: " + " → ".join(map(str, sizes)), wrap=True)
    axes.margins(0.14, 0.14 if max(drawn) > 3 else 0.6)
    axes.set_box_aspect(1)
    axes.set_axis_off()
