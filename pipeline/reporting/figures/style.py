"""The look that all figures share, and saving them."""

import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, rcsetup, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ...base.files import whole_file
from ...studies.study import Study
from ..report import Picture, link_to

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
DIGIT_POINTS = 6.4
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
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "glassnet",
}
# With no dates or versions, so that the same figure has the same bytes.
SAVING: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None, "Creator": None}, "dpi": 300},
    "pdf": {"metadata": {"CreationDate": None, "Creator": None, "Producer": None}, "dpi": 300},
}


class FittingTicks(ticker.AutoLocator):
    """For a horizontal axis. Matplotlib's own takes every label to be three letters wide."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        axis: Any = self.axis
        points = axis.axes.bbox.width * 72 / axis.axes.figure.dpi
        for bins in "auto", 4, 3, 2, 1:
            self.set_params(nbins=bins, min_n_ticks=1 if bins == 1 else 2)
            ticks = super().tick_values(vmin, vmax)
            letters = max(map(len, axis.get_major_formatter().format_ticks(ticks))) + 1
            if letters * DIGIT_POINTS <= points * (ticks[1] - ticks[0]) / (abs(vmax - vmin) or 1):
                break
        return ticks


def canvas(
    title: str, rows: int = 1, columns: int = 1, *, size: tuple[float, float], **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row."""
    mpl.rcParams.update(STYLE)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(textwrap.fill(title, int(size[0] * 9.5)))
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for axes in panels:
        axes.xaxis.set_major_locator(FittingTicks())
        axes.xaxis.isDefault_majloc = True  # so that dates and categories still bring their own
    return figure, panels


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


@dataclass(frozen=True)
class Gallery:
    """One study's figures folder. Pages and MLflow show the PNG, so that is written in any case."""

    folder: Path
    page: Path
    format: str

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(study.figures, study.page, study.settings["figure_format"])

    def add(self, name: str, figure: Figure, caption: str) -> Picture:
        files = {self.folder / f"{name}.{format}": SAVING[format] for format in ("png", self.format)}
        for file, options in files.items():
            with whole_file(file) as draft, warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
                figure.savefig(draft, **options)
        title = " ".join(figure.get_suptitle().split())
        return Picture(name, title, caption, [link_to(file, self.page) for file in files])
