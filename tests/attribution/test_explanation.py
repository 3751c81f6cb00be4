from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import shap
import torch
from sklearn.tree import DecisionTreeRegressor

from glassnet.api.shapley import shapley_interactions, shapley_values
from glassnet.base.errors import GlassnetError

NAMES = ["age", "weight", "height", "wrist"]


@pytest.mark.parametrize("kind", [np.asarray, np.float64, torch.tensor, pd.DataFrame, np.ndarray.tolist])
def test_any_kind_of_table_gives_the_same_explanation(kind, network, tables, brute_force):
    model, (rows, background) = network(4, 6, 1), tables(3, 7, 4)
    explanation = shapley_values(model, kind(rows), kind(background))
    np.testing.assert_allclose(explanation.values, brute_force(model, rows, background)[0][..., 0], atol=1e-6)
    np.testing.assert_allclose(
        explanation.base_values, [model(torch.tensor(background)).mean().item()] * 3, 1e-6
    )
    np.testing.assert_array_equal(explanation.data, rows)
    assert explanation.exact and explanation.method.startswith("Exact") and not explanation.error_std.any()


def test_dataframes_give_names_and_are_matched_by_them(network, tables):
    model = network(4, 6, 1)
    rows, background = (pd.DataFrame(table, columns=NAMES) for table in tables(3, 7, 4))
    one_row = shapley_values(model, rows.iloc[1][NAMES[::-1]], background)
    assert one_row.feature_names == NAMES
    np.testing.assert_allclose(one_row.values, shapley_values(model, rows, background).values[1:2], atol=1e-6)
    with pytest.raises(GlassnetError, match="wrist"):
        shapley_values(model, rows, background.drop(columns="wrist"))


def test_a_category_is_one_feature(network):
    table = pd.DataFrame({"mass": [1.5, 2.5, 3.5]}).join(pd.get_dummies(["b", "c", "a"]))
    explanation = shapley_values(network(4, 6, 1), table, table, players=[[0], [1, 2, 3]])
    assert explanation.feature_names == ["mass", "a + b + c"]
    assert explanation.data.tolist() == [[1.5, 1], [2.5, 2], [3.5, 0]]


@pytest.mark.parametrize(("rows", "outputs"), [(5, 3), (4, 4), (1, 2)])
def test_outputs_and_features_are_picked_by_name(rows, outputs, network, tables):
    problem, classes = (network(4, 6, outputs), *tables(rows, 7, 4)), list("wxyz")[:outputs]
    explanation = shapley_values(*problem, feature_names=NAMES, output_names=classes, method="sampled")
    assert not explanation.exact and explanation.method.startswith("Sampled")
    np.testing.assert_array_equal(explanation[:, :, "x"].values, explanation.values[:, :, 1])
    np.testing.assert_array_equal(explanation[:, "height"].values, explanation.values[:, 2])
    np.testing.assert_array_equal(explanation[0, :, 1].error_std, explanation.error_std[0, :, 1])
    assert explanation[0, :, 1].base_values == explanation.base_values[0, 1]
    assert list(explanation[0, :, 1].feature_names) == NAMES


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize(
    "plot",
    [
        shap.plots.beeswarm,
        shap.plots.bar,
        lambda explanation, show: shap.plots.waterfall(explanation[0], show=show),
        lambda explanation, show: shap.plots.scatter(explanation[:, "weight"], show=show),
    ],
)
def test_shaps_own_plots_work(plot, outputs, network, tables):
    plt.switch_backend("agg")
    names = {"feature_names": NAMES, "output_names": ["low", "middle", "high"][:outputs]}
    explanation = shapley_values(network(4, 6, outputs), *tables(12, 7, 4), method="sampled", **names)
    plot(explanation if outputs == 1 else explanation[:, :, "high"], show=False)
    labels = [text.get_text() for text in plt.gcf().findobj(plt.Text)]
    plt.close("all")
    assert any("weight" in label for label in labels)


def test_interactions_match_shaps_tree_explainer(network):
    # On a full grid, a full tree equals the network, and its path-dependent game is the interventional one.
    model, grid = network(4, 6, 1), np.array(list(product([-1.0, 1.0], repeat=4)))
    tree = DecisionTreeRegressor().fit(grid, model(torch.tensor(grid).float()).detach()[:, 0])
    ours = shapley_interactions(model, grid, grid, feature_names=NAMES)
    np.testing.assert_allclose(ours.values, shap.TreeExplainer(tree).shap_interaction_values(grid), atol=1e-6)
    assert list(ours[0].feature_names) == NAMES


def test_interactions_are_never_sampled(network, tables):
    with pytest.raises(GlassnetError, match="never sampled"):
        shapley_interactions(network(30, 6, 6, 1), *tables(1, 7, 30))


def test_names_must_be_one_each(network, tables):
    with pytest.raises(GlassnetError, match="3 names for 4 features"):
        shapley_values(network(4, 6, 1), *tables(3, 7, 4), feature_names=NAMES[:3])


@pytest.mark.parametrize("explain", [shapley_values, shapley_interactions])
def test_the_model_gets_its_columns_in_the_backgrounds_order(explain):
    uses_area = torch.nn.Linear(2, 1, bias=False)
    uses_area.weight.data = torch.tensor([[2.0, 0.0]])
    background = pd.DataFrame({"area": [40.0, 60.0], "floor": [1.0, 3.0]})
    explanation = explain(uses_area, pd.DataFrame({"floor": [9.0], "area": [80.0]}), background)
    assert (explanation.feature_names, explanation.data.tolist()) == (["area", "floor"], [[80, 9]])
    assert explanation.values.reshape(2, -1).sum(1).tolist() == [60, 0]


def test_repeated_names_in_another_order_are_refused(network):
    background = pd.DataFrame([[1.0, 2, 3]], columns=["a", "a", "b"])
    with pytest.raises(GlassnetError, match="repeats"):
        shapley_values(network(3, 1), background.iloc[:, ::-1], background)


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_interactions_that_would_fill_the_memory_are_refused_at_once(method, network, tables):
    with pytest.raises(GlassnetError, match="memory"):
        shapley_interactions(network(2000, 1), *tables(1000, 5, 2000), method=method)
