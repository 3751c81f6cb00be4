"""What happens to a model when parts of it are removed, patched or hand-coded."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...circuits.results import CausalChecks, Circuit, HybridComparison, Probes, Score
from .naming import Naming
from .style import BLUE, GREY, ORANGE, canvas, logarithmic

LOWEST_DRAWN = 1e-30  # a loss can underflow to zero


def without_each_frequency(circuit: Circuit, original: Score, naming: Naming) -> Figure:
    figure, (axes,) = canvas(f"The loss with one {naming.one} removed", size=(8, 3.6))
    losses = np.maximum(circuit.ablations.loss_without, LOWEST_DRAWN)
    frequencies = np.arange(1, len(losses) + 1)
    is_key = np.isin(frequencies, circuit.key)
    axes.axhline(max(original.loss, LOWEST_DRAWN), color=GREY, linewidth=1, label="nothing removed")
    axes.plot(
        frequencies[~is_key], losses[~is_key], "o", color=BLUE, markersize=4, label=f"other {naming.one}"
    )
    axes.plot(frequencies[is_key], losses[is_key], "D", color=ORANGE, label=f"key {naming.one}")
    gap = 1 + len(losses) * max(len(naming.mark(k)) for k in circuit.key) // 70  # that two labels need
    is_above = True
    for before, k in pairwise([-gap, *circuit.key]):
        is_above = k - before >= gap or not is_above
        offset = (0, 6 if is_above else -15)
        axes.annotate(naming.mark(k), (k, losses[k - 1]), offset, textcoords="offset points", ha="center")
    axes.set_ymargin(0.14)
    logarithmic(axes)
    naming.mark_axis(axes, "x")
    axes.set(xlabel=f"{naming.one} removed", ylabel="loss over all pairs (nats)")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _bars(axes: Axes, values: Mapping[str, float], title: str, unit: str) -> None:
    bars = axes.barh(list(values), list(values.values()), color=BLUE)
    axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=9)
    axes.set(title=title, xlabel=unit, xmargin=0.25)
    axes.invert_yaxis()


def causal_checks(causal: CausalChecks, naming: Naming) -> Figure:
    charts = [
        (
            {patch.name: patch.recovered for patch in causal.patches},
            "Patched from another pair",
            "shift toward its answer",
        )
    ]
    if causal.representation_values:
        values = {naming.label(k): value for k, value in causal.representation_values.items()}
        charts.append((values, f"Shapley values of {naming.many}", "loss removed (nats)"))
    if causal.head_values:
        values = {f"head {head}": value for head, value in causal.head_values.items()}
        charts.append((values, "Shapley values of heads", "accuracy added"))
    size = (2.4 + 2.7 * len(charts), 1.5 + 0.28 * len(causal.patches))
    figure, panels = canvas("Which parts carry the answer", 1, len(charts), size=size)
    for axes, chart in zip(panels, charts, strict=True):
        _bars(axes, *chart)
    return figure


def hybrid_losses(comparison: HybridComparison, original: Score, naming: Naming) -> Figure:
    hybrids = comparison.hybrids
    figure, (axes,) = canvas("The loss with each part hand-coded", size=(8.4, 1.9 + 0.4 * len(hybrids)))
    axes.axvline(max(original.loss, LOWEST_DRAWN), color=GREY, label="original")
    for losses, name, style in (
        ([x.score.loss for x in hybrids], "hybrid", {"marker": "o", "color": BLUE}),
        (
            [x.loss_at_original_norm for x in hybrids],
            "at the original's logit norm",
            {"marker": "o", "color": "black", "fillstyle": "none", "markersize": 11},
        ),
        ([x.wrong.loss for x in hybrids], f"wrong {naming.many}", {"marker": "x", "color": ORANGE}),
    ):
        axes.plot(
            np.maximum(losses, LOWEST_DRAWN), [x.name for x in hybrids], linestyle="", label=name, **style
        )
    logarithmic(axes, "x")
    axes.set(xlabel="loss over all pairs (nats)", ylim=(len(hybrids) - 0.5, -0.5))
    axes.grid(axis="y", color="#E4E7EB")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def probe_scores(probes: Probes, is_key: np.ndarray, naming: Naming) -> Figure:
    size = (9.6, 1.9 + 0.36 * len(probes.hooks))
    figure, panels = canvas("What a linear probe can read, and where", 1, 3, size=size, sharey=True)
    for side, (axes, title) in enumerate(zip(panels, ("a", "b", "the answer"), strict=True)):
        for shift, scores, name, marker, colour in (
            (-0.2, probes.trained[..., is_key], f"key {naming.many}", "D", ORANGE),
            (0, probes.trained[..., ~is_key], f"other {naming.many}", "o", BLUE),
            (0.2, probes.untrained[..., is_key], "key ones, untrained model", "x", "black"),
        ):
            if scores.size:
                means = scores[:, side].clip(0).mean(1)
                axes.plot(means, np.arange(len(means)) + shift, marker, color=colour, label=name)
        axes.set(title=title, xlabel="R² on held-out pairs", xlim=(-0.06, 1.06))
        axes.grid(axis="y", color="#E4E7EB")
    panels[0].set_yticks(range(len(probes.hooks)), probes.hooks)
    panels[0].set_ylim(len(probes.hooks) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
