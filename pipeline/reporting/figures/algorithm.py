"""The algorithm in pictures: numbers on circles, and terms that add up at the right answer."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...circuits.results import Circuit, Program
from .naming import Naming
from .style import BLUE, GREY, ORANGE, canvas, short

MOST_DRAWN = 6
LABELS = 12  # around one circle


def strongest(program: Program) -> list[int]:
    return sorted(program.amplitudes, key=lambda k: -abs(program.amplitudes[k]))


def circles(circuit: Circuit, program: Program, naming: Naming) -> Figure:
    shown, count = sorted(strongest(program)[:MOST_DRAWN]), len(circuit.key)
    columns = 2 if len(shown) == 4 else min(len(shown), 3)
    rows = math.ceil(len(shown) / columns)
    title = "The embedding, seen in the plane of each key frequency"
    title += f" ({len(shown)} of {count})" * (len(shown) < count)
    figure, panels = canvas(title, rows, columns, size=(max(5, 2.3 * columns), 0.6 + 2.45 * rows))
    names = [naming.tokens[token] for token in np.argsort(program.elements["a"])]
    for axes, k in zip(panels, shown, strict=False):
        _circle(axes, circuit.circles[k], k, names)
    for axes in panels:
        axes.set_axis_off()
    return figure


def _circle(axes: Axes, points: np.ndarray, k: int, names: Sequence[str]) -> None:
    points = points / (np.linalg.norm(points, axis=1).max() or 1)
    axes.plot(*points.T, "o", color=BLUE, markersize=3.5, markeredgewidth=0)
    for start, end in pairwise(points[:3]):
        axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": ORANGE, "linewidth": 1.4})
    labelled: list[complex] = []
    for element, place in enumerate(points @ [1, 1j]):
        place = 1.29 * np.exp(1j * np.angle(place))
        if all(abs(place - other) > 6.5 / LABELS for other in labelled):
            labelled.append(place)
            colour = ORANGE if element < 3 else "black"
            axes.text(
                place.real, place.imag, short(names[element], 5), ha="center", va="center", color=colour
            )
    axes.set(title=f"k = {k}", xlim=(-1.48, 1.48), ylim=(-1.48, 1.48), aspect="equal")


def terms_adding_up(program: Program, naming: Naming) -> Figure:
    shown, total = strongest(program)[:MOST_DRAWN], np.sum([*program.terms.values()], axis=0)
    (a, b), best = (short(naming.tokens[token], 12) for token in program.example), int(total.argmax())
    title = f"For a = {a} and b = {b}, the sum is highest at {short(naming.tokens[best], 12)}"
    heights = [1] * len(shown) + [2.2]
    figure, panels = canvas(
        title, len(heights), size=(7, 1.2 + 0.72 * sum(heights)), sharex=True, height_ratios=heights
    )
    rows = {naming.label(k): program.terms[k] for k in shown} | {f"sum of all {len(program.terms)}": total}
    for axes, (name, scores) in zip(panels, rows.items(), strict=True):
        axes.vlines(
            range(len(scores)),
            0,
            scores,
            BLUE if scores is total else GREY,
            linewidth=min(6, 280 / len(scores)),
        )
        axes.plot(best, scores[best], "o", color=ORANGE, markersize=6, clip_on=False)
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
        axes.locator_params("y", nbins=2 if scores is not total else 4)
    is_numbered = naming.tokens == [*map(str, range(len(total)))]
    panels[-1].set(xlabel="possible answer c" + ", by its token" * (not is_numbered), xlim=(-1, len(total)))
    figure.supylabel("score (logit)", fontsize=10)
    return figure
