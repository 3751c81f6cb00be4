"""A three-player game as the lattice of its coalitions."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from .style import COLOURS, canvas


def lattice(prices: Mapping[str, float], facts: Sequence[str], values: Mapping[str, float]) -> Figure:
    """A coalition is a string with one letter for each player."""
    figure, (axes,) = canvas(
        f"What each fact adds to the price of the {', '.join(facts)} flat", size=(8, 4.4)
    )
    places = {}
    for coalition in prices:
        peers = [other for other in prices if len(other) == len(coalition)]
        places[coalition] = np.array([len(coalition), (len(peers) - 1) / 2 - peers.index(coalition)])
    for (player, value), fact, colour, line in zip(
        values.items(), facts, COLOURS, ["-", "--", ":"], strict=False
    ):
        for before in (coalition for coalition in prices if player not in coalition):
            after = "".join(sorted(before + player))
            (edge,) = axes.plot(
                *np.array([places[before], places[after]]).T, line, color=colour, linewidth=1.6
            )
            x, y = (
                0.7 * places[before] + 0.3 * places[after]
                if 0 < len(before) < 2
                else (places[before] + places[after]) / 2
            )
            gain = f"{prices[after] - prices[before]:+g}"
            axes.text(
                x,
                y,
                gain,
                color=colour,
                ha="center",
                va="center",
                weight="bold",
                bbox={"color": "white", "pad": 1},
            )
        edge.set_label(f"{player}, {fact}: {value:+.5g}")
    for coalition, (x, y) in places.items():
        box = {"boxstyle": "round,pad=0.45", "facecolor": "#F1F3F5", "edgecolor": "black"}
        axes.text(x, y, f"{coalition or '∅'}\n{prices[coalition]:g}", ha="center", va="center", bbox=box)
    axes.margins(0.08, 0.14)
    axes.set_axis_off()
    figure.legend(loc="outside lower center", ncols=3, title="Shapley values, in thousands of euros")
    return figure
