"""How well a table's model predicts."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .style import BLUE, GREY, ORANGE, canvas, logarithmic, short

MOST_COUNTS_WRITTEN = 15
MOST_CLASSES_NAMED = 40
LOSSES = {
    "train_loss": "training rows",
    "validation_loss": "held-out training rows",
    "test_loss": "test rows",
}


def _against_diagonal(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    crowd = len(x) > 2000
    axes.plot(
        x,
        y,
        "o",
        color=BLUE,
        markersize=2 if crowd else 5,
        alpha=0.15 if crowd else 0.6,
        markeredgewidth=0,
        rasterized=crowd,
    )
    limits = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(limits, limits, color=GREY, linewidth=1)
    axes.set(xlim=limits, ylim=limits, aspect="equal")


def predicted_against_actual(actual: np.ndarray, predicted: np.ndarray, target: str) -> Figure:
    figure, (axes,) = canvas("Predictions against the truth, on test rows", size=(5.2, 4.8))
    _against_diagonal(axes, actual, predicted)
    axes.set(xlabel=f"actual {short(target, 44)}", ylabel=f"predicted {short(target, 40)}")
    return figure


def over_splits(scores: Mapping[str, np.ndarray], measure: str) -> Figure:
    """`scores` are by the model's name."""
    table = np.array([*scores.values()])
    figure, (axes,) = canvas(f"Test {measure} on each of {table.shape[1]} splits", size=(6.6, 4.2))
    # Each split has a place of its own beside the others, as equal scores would hide one another.
    x = np.arange(len(table))[:, None] + np.linspace(-1, 1, table.shape[1]) * min(0.3, 0.03 * table.shape[1])
    axes.plot(x[:, 1:], table[:, 1:], color=BLUE, linewidth=0.6, alpha=0.25)
    axes.plot(
        x[:, 1:], table[:, 1:], "o", color=BLUE, markersize=min(4.5, 76 / table.shape[1]), markeredgewidth=0
    )
    axes.plot(
        x[:, 0], table[:, 0], "s-", color=ORANGE, linewidth=1, markersize=4, label="the split explained"
    )
    axes.set_xticks(range(len(table)), list(scores))
    axes.set(ylabel=f"test {measure}", xlim=(-0.45, len(table) - 0.55))
    figure.legend(loc="outside lower center")
    return figure


def calibration(actual: np.ndarray, probabilities: np.ndarray, classes: Sequence[str]) -> Figure:
    """Of the second of two classes, or else of whichever class is predicted."""
    shown = np.ones(len(actual), int) if len(classes) == 2 else probabilities.argmax(axis=1)
    said, happened = probabilities[np.arange(len(actual)), shown], actual == shown
    bins = np.unique(np.minimum((said * 10).astype(int), 9), return_inverse=True)[1]
    counts = np.bincount(bins)
    x, y = (np.bincount(bins, each) / counts for each in (said, happened))
    # Wilson's interval, which stays wide for a few rows that all agree.
    centre = (y + 2 / counts) / (1 + 4 / counts)
    reach = 2 * np.sqrt(y * (1 - y) / counts + 1 / counts**2) / (1 + 4 / counts)
    figure, (axes,) = canvas("Do the probabilities come true?", size=(5.2, 4.8))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    axes.vlines(x, centre - reach, centre + reach, color=BLUE, alpha=0.4)
    axes.plot(x, y, "o", color=BLUE)
    name = short(classes[1], 26) if len(classes) == 2 else "the predicted class"
    axes.set(xlabel=f"probability given to {name}", ylabel="share of test rows that have it", aspect="equal")
    return figure


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, classes: Sequence[str]) -> Figure:
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (actual, predicted), 1)
    side = min(4.4 + 0.2 * len(classes), 10)
    figure, (axes,) = canvas(
        f"{counts.trace():,} of {counts.sum():,} test rows are right", size=(side + 0.4, side)
    )
    image = axes.imshow(counts, cmap="Blues", origin="upper", vmin=0)
    if len(classes) <= MOST_CLASSES_NAMED:
        names = [short(name, 18) for name in classes]
        axes.set_xticks(range(len(classes)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(classes)), names)
    if len(classes) <= MOST_COUNTS_WRITTEN:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if count > counts.max() / 2 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
    else:
        figure.colorbar(image, label="test rows", shrink=0.7)
    axes.set(xlabel="predicted class", ylabel="actual class")
    return figure


def loss_curves(curves: Mapping[str, Sequence[float]]) -> Figure:
    figure, (axes,) = canvas("Loss during training", size=(6.4, 3.2))
    losses = {name: values for name, values in curves.items() if name != "epoch"}
    for name, values in losses.items():
        axes.plot(curves["epoch"], values, "-" if name == "train_loss" else "--", label=LOSSES[name])
    if min(map(min, losses.values())) > 0:
        logarithmic(axes)
    axes.set(xlabel="epoch", ylabel="loss")
    axes.legend()
    return figure
