"""Functions, estimators and networks with ramps, against brute force."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import ensemble, tree
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from torch import nn

from glassnet import shapley_interactions, shapley_values
from glassnet.attribution import engine, units
from glassnet.attribution.comparison import deep_values
from glassnet.attribution.plans import carry_out
from glassnet.attribution.problem import Problem
from glassnet.attribution.trees import SUM_OF_LEAVES
from glassnet.base.errors import GlassnetError
from glassnet.base.ramps import Ramps


def brute_force(function, rows, background):
    """(rows, columns, outputs), from the definition."""
    names, values = list(background), []

    def worth(row, coalition):
        return np.reshape(
            function(background.assign(**{x: row[x] for x in coalition})), (len(background), -1)
        ).mean(0)

    for _, row in rows.iterrows():
        table = {
            frozenset(x): worth(row, x) for size in range(len(names) + 1) for x in combinations(names, size)
        }
        values.append(
            [
                sum(
                    (table[x | {name}] - table[x]) / comb(len(names) - 1, len(x))
                    for x in table
                    if name not in x
                )
                / len(names)
                for name in names
            ]
        )
    return np.array(values)


@pytest.fixture
def numbers():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)), columns=[*"abc"]).round(1)
    return frame, frame["a"] * frame["b"] + (frame["c"] > 0)


@pytest.mark.parametrize("name", SUM_OF_LEAVES)
def test_trees_are_exact_over_a_background_of_more_than_100_rows(numbers, name):
    frame, target = numbers
    model = getattr(tree if name.startswith("Decision") else ensemble, name)(random_state=0)
    model.set_params(**{size: 8 for size in ("n_estimators", "max_iter") if hasattr(model, size)})
    model.fit(frame, target if "Regressor" in name else target > 0.5)
    function = getattr(model, SUM_OF_LEAVES[name])
    rows = frame[:3] + 0.05  # on the thresholds
    found = shapley_values(function, rows, frame)
    assert found.exact and "TreeExplainer" in found.method
    np.testing.assert_allclose(found.values, brute_force(function, rows, frame).squeeze(), atol=1e-5)


@pytest.mark.parametrize("categories", [None, ["c"]])
def test_boostings_probabilities_and_categories_do_not_go_to_the_tree_explainer(numbers, categories):
    frame, target = numbers[0].assign(c=np.arange(150) % 5), numbers[1]
    model = ensemble.HistGradientBoostingClassifier(max_iter=8, categorical_features=categories)
    model.fit(frame, target + frame["c"] % 2 > 1)
    function = model.decision_function if categories else model.predict_proba
    found = shapley_values(function if categories else model, frame[:2], frame)
    assert found.exact and "TreeExplainer" not in found.method
    np.testing.assert_allclose(found.values, brute_force(function, frame[:2], frame).squeeze(), atol=1e-9)


@pytest.mark.parametrize("kind", ["str", "category", object])
def test_a_pipeline_gets_its_text_in_the_backgrounds_order(numbers, kind):
    frame, target = numbers
    frame = frame.assign(c=pd.Series(["x", "y", None] * 50).astype(kind))
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["c"]), remainder="passthrough"), LogisticRegression()
    ).fit(frame, target + (frame["c"] == "x") > 1)
    found = shapley_values(model, frame[:2][[*"cba"]], frame)
    np.testing.assert_allclose(found.values, brute_force(model.predict_proba, frame[:2], frame), atol=1e-9)
    assert (found.feature_names, found.data[1, 2]) == ([*"abc"], "y")
    sampled = shapley_values(model, frame[:2], frame, method="sampled")
    np.testing.assert_allclose(sampled.values, found.values, atol=0.01)


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_a_function_gets_the_kind_of_table_that_it_was_given(kind):
    def product(x):
        assert type(x) is type(kind([1])) and x.dtype == kind([1]).dtype
        return x[:, 0] * x[:, 1]

    assert shapley_values(product, kind([2, 3]), kind([[0, 0]])).values.tolist() == [[3, 3]]
    assert shapley_interactions(product, kind([2, 3]), kind([[0, 0]])).values.tolist() == [[[0, 3], [3, 0]]]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("model.pkl", "pass a function"),
        (lambda x: ["yes"] * len(x), "must return numbers"),
        (lambda x: x["size"], "fails on these rows: IndexError"),
        (lambda x: 1.0, "row by row"),
        (LogisticRegression(), "NotFittedError"),
    ],
)
def test_a_model_that_cannot_be_explained_is_refused(model, message):
    with pytest.raises(GlassnetError, match=message):
        shapley_values(model, np.ones((2, 2)), np.zeros((2, 2)))


@pytest.mark.parametrize("kept_terms", [0, units.KEPT_TERMS])
@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh])
def test_every_fast_algorithm_serves_a_network_with_ramps(numbers, activation, kept_terms, monkeypatch):
    monkeypatch.setattr(units, "KEPT_TERMS", kept_terms)
    torch.manual_seed(0)
    knots = [np.array(x) for x in ([-1, 0, 0.1, 2], [0, 1], [-3, -0.5, 0.5])]
    model, frame = nn.Sequential(Ramps(knots), nn.Linear(6, 5), activation(), nn.Linear(5, 2)), numbers[0]
    rows, background = (torch.tensor(x.to_numpy(), dtype=torch.float32) for x in (frame[:3], frame))
    with torch.no_grad():
        truth = brute_force(lambda x: model(torch.tensor(x.to_numpy()).float()).numpy(), frame[:3], frame)
        plans = list(engine._exact_plans(Problem.of(model, rows, background, None), False))
    assert len(plans) == 3
    for plan in plans:
        np.testing.assert_allclose(carry_out(plan, 3, map, None)[:, :, 0].swapaxes(1, 2), truth, atol=1e-6)
    np.testing.assert_allclose(
        shapley_values(model, rows, background, method="sampled").values, truth, atol=2e-3
    )
    np.testing.assert_allclose(deep_values(model, rows, background).sum(1), truth.sum(1), atol=1e-5)


@pytest.mark.parametrize("kind", [ensemble.RandomForestRegressor, ensemble.HistGradientBoostingRegressor])
def test_trees_are_exact_with_missing_cells(numbers, kind):
    frame = numbers[0].mask(np.random.default_rng(1).random((150, 3)) < 0.2)
    model = kind(random_state=0, max_depth=4).fit(frame, numbers[1] + frame["a"].isna())
    found = shapley_values(model, frame[:4], frame)
    np.testing.assert_allclose(
        found.values, brute_force(model.predict, frame[:4], frame).squeeze(), atol=1e-5
    )
