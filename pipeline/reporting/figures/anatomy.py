"""The structure inside a model: the thesis's figures 5.3 to 5.14, and their like for any group."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...circuits.results import WELL_EXPLAINED, Anatomy, Circuit
from .naming import Naming
from .style import BLUE, COLOURS, GREY, MARKERS, ORANGE, canvas, signed_image

MOST_HEADS = 16


def _over_pairs(title: str, grids: np.ndarray, names: Sequence[str], unit: str, naming: Naming) -> Figure:
    rows, columns = math.ceil(len(grids) / 4), min(len(grids), 4)
    figure, panels = canvas(
        title, rows, columns, size=(max(5, 1.2 + 2.2 * columns), 0.6 + 2.45 * rows), sharey=True
    )
    for axes, grid, name in zip(panels, grids, names, strict=False):
        image = axes.imshow(grid, vmin=min(grids.min(), 0), vmax=grids.max() or 1)
        axes.set(title=name, xlabel=naming.element("b"))
    for axes in panels[::columns]:
        axes.set_ylabel(naming.element("a"))
    for axes in panels[len(grids) :]:
        axes.set_axis_off()
    figure.colorbar(image, ax=panels, label=unit, shrink=0.8)
    return figure


def attention(anatomy: Anatomy, naming: Naming) -> Figure:
    names = [
        f"head {head}: k = {fit.frequency}\nfit explains {max(fit.explained, 0):.0%}"
        for head, fit in enumerate(anatomy.head_fits)
    ] or [f"head {head}" for head in range(len(anatomy.attention))]
    query = "=" if naming.dissection.subject.shape.equals_token else "b"
    return _over_pairs(
        f"Attention from {query} to a, over all pairs",
        anatomy.attention[:MOST_HEADS],
        names,
        "attention",
        naming,
    )


def first_neurons(anatomy: Anatomy, naming: Naming) -> Figure:
    names = [
        f"neuron {neuron}" + ("" if grid.any() else " (never fires)")
        for neuron, grid in enumerate(anatomy.first_neurons)
    ]
    return _over_pairs(
        "The first neurons, over all pairs", anatomy.first_neurons, names, "activation", naming
    )


def singular_values(anatomy: Anatomy) -> Figure:
    figure, (left, right) = canvas("How many directions the weights use", 1, 2, size=(9, 3.4))
    for axes, spectrum, name, colour in (
        (left, anatomy.embedding, "embedding", BLUE),
        (left, anatomy.random_matrix, "random matrix", GREY),
        (right, anatomy.W_L, "neurons to logits (W_L)", ORANGE),
    ):
        values = spectrum.singular_values
        axes.plot(
            np.arange(1, len(values) + 1), values, ".-", color=colour, label=f"{name}: {spectrum.directions}"
        )
        axes.set(xlabel="direction", ylabel="singular value")
        axes.legend(title="directions for 95% of the energy")
    return figure


def principal_components(anatomy: Anatomy, naming: Naming) -> Figure:
    figure, panels = canvas("Principal components over the numbers", 2, 2, size=(9, 5.4), sharex=True)
    for (whole, zoom), name, spectrum in (
        (panels[::2], "Embedding", anatomy.embedding),
        (panels[1::2], "Random matrix", anatomy.random_matrix),
    ):
        for axes, components, which in (
            (whole, spectrum.components, "all"),
            (zoom, spectrum.components[:, :10], "the first 10"),
        ):
            signed_image(axes, components.T, aspect="auto", origin="upper")
            axes.set(title=f"{name}: {which}", ylabel="component")
        zoom.set_xlabel(naming.element("a").replace("a", "number", 1))
    return figure


def _wave_extent(p: int) -> tuple[float, float]:
    """Basis row i has frequency (i + 1) // 2, so a cosine and its sine lie on either side of their k."""
    return 0, p / 2


def embedding_waves(anatomy: Anatomy, key: Sequence[int]) -> Figure:
    figure, (top, bottom) = canvas("The embedding in the Fourier basis", 2, 1, size=(9, 5.4), sharex=True)
    waves = anatomy.embedding_waves
    image = signed_image(top, waves.T, aspect="auto", extent=(*_wave_extent(len(waves)), 0, waves.shape[1]))
    figure.colorbar(image, label="coefficient", pad=0.01)
    top.set_ylabel("dimension of the embedding")
    norms = np.linalg.norm(waves, axis=1)
    for first, name, colour in (1, "cosine", BLUE), (2, "sine", ORANGE):
        rows = np.arange(first, len(waves), 2)
        bottom.bar(rows / 2 + 0.25, norms[rows], 0.5, color=colour, label=name)
    for k in key:
        bottom.annotate(
            str(k), (k, norms[2 * k - 1 : 2 * k + 1].max()), (0, 2), textcoords="offset points", ha="center"
        )
    bottom.set(xlabel="frequency k", ylabel="norm")
    bottom.margins(y=0.12)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def neuron_transform(anatomy: Anatomy) -> Figure:
    neuron = anatomy.typical_neuron
    k = int(anatomy.neuron_shares[:, neuron].argmax()) + 1
    figure, (own, noise, zoom) = canvas(
        f"2-D Fourier transform of neuron {neuron}, beside noise", 1, 3, size=(10, 3.8)
    )
    _bubbles(own, anatomy.neuron_transform, f"Neuron {neuron}")
    _bubbles(noise, anatomy.noise_transform, "Noise")
    rows = [row for row in (0, 2 * k - 1, 2 * k) if row < len(anatomy.neuron_transform)]
    block, names = anatomy.neuron_transform[np.ix_(rows, rows)], ["1", f"cos {k}", f"sin {k}"][: len(rows)]
    signed_image(zoom, block)
    for (row, column), value in np.ndenumerate(block):
        colour = "white" if abs(value) > 0.6 * np.abs(block).max() else "black"
        zoom.text(column, row, f"{value:.3g}", ha="center", va="center", color=colour)
    zoom.set_xticks(range(len(rows)), names)
    zoom.set_yticks(range(len(rows)), names)
    zoom.set(title=f"Neuron {neuron} at frequency {k}", xlabel="wave in b", ylabel="wave in a")
    return figure


def _bubbles(axes: Axes, transform: np.ndarray, title: str) -> None:
    """One dot per coefficient, with an area in proportion to its energy: a lone pixel would not be seen."""
    energy = transform**2 / (np.sum(transform**2) or 1)
    a, b = np.nonzero(energy > 1e-5)
    axes.scatter(
        b / 2 + 0.25, a / 2 + 0.25, s=1500 * energy[a, b], color=BLUE, linewidths=0, alpha=0.8, clip_on=False
    )
    limits = (-0.06 * len(transform) / 2, _wave_extent(len(transform))[1])
    axes.set(
        title=title,
        xlabel="frequency in b",
        ylabel="frequency in a",
        xlim=limits,
        ylim=limits,
        aspect="equal",
    )


def representations(anatomy: Anatomy, circuit: Circuit | None, naming: Naming) -> Figure:
    """Each one's similarity with the logits, if that was measured, and its share of each weight matrix."""
    columns = {f"Share of {name}": shares for name, shares in anatomy.shares.items()}
    if circuit:
        columns = {
            "Similarity with the logits": np.array([x.similarity for x in circuit.representations])
        } | columns
    numbers = np.arange(1, len(anatomy.neuron_shares) + 1)
    size = (9.6, min(6, 1.8 + 0.25 * len(numbers)))
    figure, panels = canvas("Which representations the model uses", 1, len(columns), size=size, sharey=True)
    is_key = np.isin(numbers, naming.dissection.key)
    for axes, (title, values) in zip(panels, columns.items(), strict=True):
        for chosen, name, colour in (is_key, "key", ORANGE), (~is_key, "other", BLUE):
            if chosen.any():
                axes.barh(numbers[chosen], values[chosen], color=colour, label=name)
        axes.set(
            title=title, xticks=[0, 0.5, 1], xlim=(min(0, values.min()), 1), ylim=(len(numbers) + 0.6, 0.4)
        )
    naming.mark_axis(panels[0], "y")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def neuron_frequencies(anatomy: Anatomy, key: Sequence[int], naming: Naming) -> Figure:
    shares = anatomy.neuron_shares
    best, frequency = shares.max(0), shares.argmax(0) + 1
    figure, (left, right) = canvas(f"How much of each neuron one {naming.one} explains", 1, 2, size=(9.6, 4))
    extent = (0, len(best), 0.5, len(shares) + 0.5)
    image = left.imshow(
        shares[:, np.lexsort((-best, frequency))], aspect="auto", vmin=0, vmax=1, cmap="Blues", extent=extent
    )
    figure.colorbar(image, label="share of variance")
    left.set_xlabel(f"neurons, grouped by {naming.one}")
    naming.mark_axis(left, "y")
    order = np.argsort(-best, kind="stable")
    groups = {naming.label(k): (frequency[order] == k) & (best[order] > 0) for k in key[: len(COLOURS)]}
    other = ~np.any([np.zeros(len(best), bool), *groups.values()], axis=0)
    for (name, members), colour, marker in [
        *zip(groups.items(), COLOURS, MARKERS, strict=False),
        (("other", other), GREY, "."),
    ]:
        if members.any():
            right.plot(
                np.flatnonzero(members),
                best[order][members],
                marker,
                color=colour,
                markersize=3,
                label=f"{name}: {members.sum()} neurons",
            )
    right.axhline(WELL_EXPLAINED, color=GREY, linewidth=0.8, linestyle="--")
    right.set(
        xlabel="neurons, best explained first", ylabel=f"share at its best {naming.one}", ylim=(-0.03, 1.03)
    )
    right.legend(markerscale=2, loc="lower left" if key else "center right")
    return figure
