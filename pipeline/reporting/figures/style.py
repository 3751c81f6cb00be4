"""The look that all figures share, and saving them."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ...base.files import whole_file
from ..report import Picture

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW, GREY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#E69F00",
    "#8A9199",
)
COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, YELLOW, "#000000"]
MARKERS = "os^DvPX"
DIVERGING = "RdBu_r"
# Used where installed, for the scripts that matplotlib's own font lacks.
WIDER_FONTS = [
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "Arial Unicode MS",
]

STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *sorted({*WIDER_FONTS} & {*font_manager.get_font_names()})],
    "font.size": 10,
    "text.parse_math": False,  # a column may be named $x^$
    "text.usetex": False,
    "figure.titleweight": "bold",
    "figure.titlesize": 12,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
    "axes.formatter.offset_threshold": 5,  # so that years keep all their digits
    "legend.frameon": False,
    "image.interpolation": "nearest",
    "image.origin": "lower",
    "savefig.dpi": 120,
}


def canvas(
    title: str, rows: int = 1, columns: int = 1, *, size: tuple[float, float], **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row."""
    mpl.rcParams.update(STYLE)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(textwrap.fill(title, int(size[0] * 9.5)))
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def logarithmic(axes: Axes, which: str = "y") -> None:
    """With plain labels, as matplotlib's own are mathematical text, which is switched off."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:g}".replace("e-0", "e-")))
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,))
        if high > 5 * low
        else ticker.MaxNLocator(5)
    )
    axis.set_minor_locator(ticker.NullLocator())


def signed_image(axes: Axes, values: np.ndarray, **options: Any) -> Any:
    """White is zero."""
    limit = np.abs(values).max() or 1
    return axes.imshow(values, cmap=DIVERGING, vmin=-limit, vmax=limit, **options)


def short(name: object, width: int = 32) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= width else text[: width - 1] + "…"


class Gallery:
    """One study's figures folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def add(self, name: str, figure: Figure, caption: str) -> Picture:
        with whole_file(self.folder / f"{name}.png") as draft, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            figure.savefig(draft, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
        return Picture(f"{name}.png", caption)
