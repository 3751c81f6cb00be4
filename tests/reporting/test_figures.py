from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from glassnet.reporting.figures import attributions, scores
from glassnet.reporting.figures.outcomes import Panel, outcomes
from glassnet.reporting.figures.style import Gallery
from glassnet.tables.table import output_names

RANDOM = np.random.default_rng(0)


def overprinted_ticks(figure):
    figure.draw_without_rendering()
    for axes in figure.axes:
        low, high = sorted(axes.get_xlim())
        labels = [
            x for x in axes.get_xticklabels() if low <= x.get_position()[0] <= high and not x.get_rotation()
        ]
        for left, right in pairwise(labels):
            if left.get_window_extent().x1 > right.get_window_extent().x0:
                yield left.get_text(), right.get_text()


def dots(axes):
    marked = (
        line.get_xydata()
        for line in axes.lines
        if line.get_marker() != "None" and line.get_markevery() is None
    )
    return axes.transData.transform(np.vstack([*marked]))


def nearest_distance(points):
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    return distances[np.triu_indices(len(points), 1)].min()


@pytest.mark.parametrize(("origin", "unit"), [(0, 1e5), (2007, 0.3), (0, 1e-4), (-45_000, 3000)])
def test_no_ticks_overprint(origin, unit):
    features = pd.DataFrame(
        origin + unit * RANDOM.normal(size=(50, 3)), columns=["a long name, as some have"] * 3
    )
    values = unit * RANDOM.normal(size=(50, 3, 3))
    assert not [*overprinted_ticks(attributions.summary(values, features, [*"xyz"], "method", [0, 1, 2]))]
    assert not [*overprinted_ticks(attributions.dependence(values, features, [*"xyz"], [0, 1, 2]))]


def test_equal_scores_do_not_hide_one_another():
    splits = scores.over_splits(
        {"linear": np.full(20, 0.9), "network": np.ones(20), "boosting": np.ones(20)}, "AUC"
    )
    seeds = outcomes([Panel("rate", ["1", "2"], {"": {"1": [300] * 8, "2": [200] * 8}})], "epochs")
    for figure, count in (splits, 60), (seeds, 16):
        figure.draw_without_rendering()
        assert len(points := dots(figure.axes[0])) == count and nearest_distance(points) > 4


def test_each_common_level_has_a_line_and_a_colour_of_its_own():
    column = pd.Categorical([*"aaabbbcccdddeeefg", None])
    values = np.arange(18.0)[:, None, None]
    axes = attributions.summary(values, pd.DataFrame({"town": column}), ["price"], "method", [0]).axes[0]
    assert [x.get_text() for x in axes.get_yticklabels()] == [f"town = {x}" for x in [*"abcde", "others"]]
    (x, y), colours = axes.collections[0].get_offsets().T, axes.collections[0].get_facecolors()
    assert (
        np.array_equal(abs(y[:, None] - axes.get_yticks()).argmin(1), x // 3)
        and len({*map(tuple, colours)}) == 6
    )


@pytest.mark.parametrize(
    ("classes", "names"),
    [
        (["0", "1"], ["log-odds of churn"]),
        (["No", "Yes"], ["log-odds of churn"]),
        (["1", "2"], ["log-odds of churn = 2"]),
        (["left", "stayed"], ["log-odds of stayed"]),
        (["3", "4", "5"], [f"logit of churn = {x}" for x in "345"]),
    ],
)
def test_an_output_is_named_in_words_that_mean_something(classes, names):
    assert output_names("churn", classes) == names


@pytest.mark.parametrize("format", ["svg", "pdf"])
def test_a_vector_figure_repeats_its_bytes_and_keeps_text_as_text(tmp_path, format):
    gallery = Gallery(tmp_path / "figures", tmp_path / "page.html", format)

    def written():
        figure = scores.predicted_against_actual(np.arange(3), np.arange(3), "--><script>x</script>")
        assert gallery.add("fit", figure, "").files == ["figures/fit.png", f"figures/fit.{format}"]
        return (tmp_path / f"figures/fit.{format}").read_bytes()

    assert (first := written()) == written() and b"<script" not in first
