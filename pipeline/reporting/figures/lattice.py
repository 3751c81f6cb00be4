"""A three-player game as the lattice of its coalitions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .style import COLOURS, canvas

LINES = ["-", "--", ":"]
GAIN_BOX = {"color": "white", "pad": 2}
PRICE_BOX = {"boxstyle": "round,pad=0.45", "facecolor": "#F1F3F5", "edgecolor": "black"}


def lattice(prices: Mapping[str, float], facts: Sequence[str], values: Mapping[str, float]) -> Figure:
    """A coalition is a string with one letter for each player."""
    figure, (axes,) = canvas(
        f"What each fact adds to the price of the {', '.join(facts)} flat", size=(8, 4.4)
    )
    axes.set(xlim=(-0.25, 3.25), ylim=(-1.3, 1.3))
    axes.set_axis_off()
    places = {}
    for coalition in prices:
        peers = [other for other in prices if len(other) == len(coalition)]
        x, y = places[coalition] = np.array([len(coalition), (len(peers) - 1) / 2 - peers.index(coalition)])
        axes.text(
            x, y, f"{coalition or '∅'}\n{prices[coalition]:g}", ha="center", va="center", bbox=PRICE_BOX
        )
    for (player, value), fact, colour, line in zip(values.items(), facts, COLOURS, LINES, strict=False):
        for before in (coalition for coalition in prices if player not in coalition):
            after = "".join(sorted(before + player))
            ends = np.array([places[before], places[after]])
            (edge,) = axes.plot(*ends.T, line, color=colour, linewidth=1.6)
            x, y = np.average(
                ends, axis=0, weights=(7, 3) if len(before) == 1 else None
            )  # clear of crossings
            gain = _signed(prices[after] - prices[before])
            axes.text(x, y, gain, color=colour, ha="center", va="center", weight="bold", bbox=GAIN_BOX)
        edge.set_label(f"{player}, {fact}: {_signed(value)}")
    figure.legend(loc="outside lower center", ncols=3, title="Shapley values, in thousands of euros")
    return figure


def _signed(value: float) -> str:
    return f"{value:+.5g}".replace("-", "−")
