"""Phase diagrams: what becomes of training, over two settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ...modular.history import REGIMES
from .style import canvas, short

# They differ in lightness too, and black can be read on each.
FILLS: dict[str, str] = dict(zip(REGIMES, ["#EDEFF2", "#F5C26B", "#56A4D9", "#A9E5CF"], strict=True))


@dataclass(frozen=True)
class Cell:
    regimes: list[str]  # of each seed
    text: str


@dataclass(frozen=True)
class Diagram:
    title: str
    ticks: Mapping[str, list[str]]  # the values of the setting that runs across, and of the one that runs up
    cells: Mapping[tuple[str, str], Cell]


def phase_diagram(diagrams: Sequence[Diagram]) -> Figure:
    across = max(len(next(iter(diagram.ticks.values()))) for diagram in diagrams)
    longest = max(len(short(x, 24)) for diagram in diagrams for x in [*diagram.ticks.values()][1])
    inches = 0.6 + 0.08 * longest + 0.55 * across
    columns = max(1, min(len(diagrams), int(11.5 / inches)))
    heights = [
        max(len([*x.ticks.values()][1]) for x in row) for row in batched(diagrams, columns, strict=False)
    ]
    size = (max(7.2, inches * columns), 0.9 + 1.05 * len(heights) + 0.34 * sum(heights))
    title = "What becomes of training under each setting"
    figure, panels = canvas(title, len(heights), columns, size=size, height_ratios=heights)
    for index, (axes, diagram) in enumerate(zip(panels, diagrams, strict=False)):
        _draw(axes, diagram, across)
        axes.set(xlim=(-0.5, across - 0.5), ylim=(-0.5, heights[index // columns] - 0.5))  # cells of one size
    for axes in panels[len(diagrams) :]:
        axes.set_axis_off()
    handles = [Patch(facecolor=fill, edgecolor="grey", label=regime) for regime, fill in FILLS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure


def _draw(axes: Axes, diagram: Diagram, room: int) -> None:
    (x_name, across), (y_name, up) = diagram.ticks.items()
    for (x_text, y_text), cell in diagram.cells.items():
        x, y, stripe = across.index(x_text), up.index(y_text), 0.94 / len(cell.regimes)
        for index, regime in enumerate(sorted(cell.regimes, key=list(FILLS).index)):
            corner = (x - 0.47 + index * stripe, y - 0.45)
            axes.add_patch(Rectangle(corner, stripe, 0.9, facecolor=FILLS[regime], antialiased=False))
        axes.text(x, y, cell.text, ha="center", va="center", fontsize=9)
    is_crowded = max(map(len, across)) > 6
    axes.set_xticks(
        range(len(across)),
        [short(x, 24) for x in across],
        rotation=30 * is_crowded,
        ha="right" if is_crowded else "center",
    )
    axes.set_yticks(range(len(up)), [short(y, 24) for y in up])
    axes.set_ylabel(y_name)
    axes.set_xlabel(x_name, x=len(across) / room / 2)
    axes.set_title(short(diagram.title, 50), x=len(across) / room / 2)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
