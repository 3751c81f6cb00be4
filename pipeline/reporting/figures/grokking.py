"""A model's training over time."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ...circuits.results import Phases, Progress
from ...modular.history import History
from .naming import Naming
from .style import BLUE, COLOURS, GREEN, GREY, ORANGE, PINK, canvas, logarithmic

SHADES = {"memorization": "#E4E7EB", "circuit formation": "#FCF1D4", "clean-up": "#D9EFE6"}


def _shade(panels: list[Axes], phases: Phases | None) -> None:
    if phases:
        edges = [0, phases.memorization, phases.circuit_formation, phases.clean_up]
        for axes in panels:
            for start, end, (name, colour) in zip(edges, edges[1:], SHADES.items(), strict=False):
                axes.axvspan(start, end, color=colour, zorder=0, label=name if axes is panels[0] else None)


def _legend_of_phases(figure: Figure, first: Axes) -> None:
    if first.patches:
        figure.legend(handles=first.patches, loc="outside lower center", ncols=3)


def learning_curves(history: History, phases: Phases | None, modulus: int) -> Figure:
    memorized, grokked = history.memorized_at, history.grokked_at
    title = "The model never passes 99% on the test pairs"
    if memorized is not None and grokked is not None:
        title = (
            f"Right on the training pairs by epoch {memorized:,}, and on the test pairs by epoch {grokked:,}"
        )
    figure, (loss, accuracy) = canvas(title, 1, 2, size=(9.6, 3.9))
    for axes, train, test in (
        (loss, history.train_loss, history.test_loss),
        (accuracy, history.train_accuracy, history.test_accuracy),
    ):
        axes.plot(history.epoch, train, color=BLUE, label="train")
        axes.plot(history.epoch, test, "--", color=ORANGE, label="test")
        axes.set(xlabel="epoch", xlim=(0, history.epoch[-1]))
    loss.axhline(math.log(modulus), color=GREY, linewidth=0.9, linestyle=":", label="guessing")
    logarithmic(loss)
    loss.set_ylabel("loss (nats)")
    accuracy.set(ylabel="accuracy", ylim=(-0.02, 1.02))
    _shade([loss, accuracy], phases)
    figure.legend(*loss.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def progress_measures(history: History, progress: Progress, naming: Naming) -> Figure:
    figure, panels = canvas("Progress measures over training", 2, 2, size=(9.6, 6.2), sharex=True)
    measures, (restricted, excluded, norm, gini) = progress.measures, panels
    for axes, name, colour, beside, beside_name in (
        (restricted, "restricted_loss", GREEN, history.test_loss, "test loss"),
        (excluded, "excluded_loss", PINK, history.train_loss, "train loss"),
    ):
        axes.plot(history.epoch, beside, "--", color=GREY, label=beside_name)
        axes.plot(measures["epoch"], measures[name], color=colour, label=name.replace("_", " "))
        logarithmic(axes)
        axes.set_ylabel("loss (nats)")
    restricted.set_title(f"Key {naming.many} only")
    excluded.set_title(f"Key {naming.many} removed")
    norm.plot(history.epoch, history.weight_norm)
    norm.set(
        title="Weight norm", xlabel="epoch", ylabel="sum of squared weights", xlim=(0, history.epoch[-1])
    )
    gini.plot(measures["epoch"], measures["gini_W_E"], label="embedding")
    gini.plot(measures["epoch"], measures["gini_W_L"], "--", label="neurons to logits")
    gini.set(title="Sparsity in the Fourier basis", xlabel="epoch", ylabel="Gini coefficient")
    for axes in restricted, excluded, gini:
        axes.legend()
    _shade(panels, progress.phases)
    _legend_of_phases(figure, restricted)
    return figure


def emerging_frequencies(progress: Progress, naming: Naming) -> Figure:
    figure, (axes,) = canvas(
        f"Each {naming.one}'s share of the neuron-to-logit map, over training", size=(9, 3.8)
    )
    shares, epochs = progress.W_L_shares.T, progress.measures["epoch"]
    mesh = axes.pcolormesh(epochs, np.arange(1, len(shares) + 1), shares, shading="nearest", vmin=0)
    figure.colorbar(mesh, label="share of W_L's energy")
    axes.set(xlabel="epoch", xlim=(0, epochs[-1] or 1))
    naming.mark_axis(axes, "y")
    return figure


def accuracies_side_by_side(histories: Mapping[str, History]) -> Figure:
    figure, (axes,) = canvas(
        "The training pairs come first, and the others later"
        if all(x.regime == "groks" for x in histories.values())
        else "Accuracy over training",
        size=(6.6, 3.7),
    )
    for index, (name, history) in enumerate(histories.items()):
        own = "training pairs" if index == 0 else None
        axes.plot(history.epoch, history.train_accuracy, "--", color=GREY, label=own)
        axes.plot(
            history.epoch,
            history.test_accuracy,
            label=f"test pairs, {name}" if index < len(COLOURS) else None,
        )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="epoch", ylabel="pairs right", ylim=(-0.02, 1.02), xlim=(0, None))
    figure.legend(loc="outside lower center", ncols=2)
    return figure
