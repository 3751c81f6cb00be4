"""The recipes in conf/network do what they are for, on every seed."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris, make_friedman1, make_moons
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale

from glassnet.networks.baselines import fit_baseline
from glassnet.networks.models import Examples, predictions_of
from glassnet.networks.scores import measures
from glassnet.tables.points import make_points

SEEDS = range(10)


def split(inputs, targets, seed):
    train, test = np.split(np.random.default_rng(seed).permutation(len(targets)), [int(0.7 * len(targets))])
    inputs = ((inputs - inputs[train].mean(axis=0)) / inputs[train].std(axis=0)).astype(np.float32)
    return Examples(inputs[train], targets[train]), Examples(inputs[test], targets[test])


def point_splits(shape):
    return zip(*(split(*make_points(shape, count=400, seed=seed), seed) for seed in SEEDS), strict=True)


def scores(models, tests, task="classification"):
    pairs = zip(models, tests, strict=True)
    return np.array(
        [
            measures(predictions_of(model, test.inputs, task), test.targets, task)["score"]
            for model, test in pairs
        ]
    )


@pytest.mark.parametrize("shape", ["separable", "wedge", "curved"])
def test_points_are_seeded_and_balanced(shape):
    points, labels = make_points(shape, count=101, seed=3)
    assert (points.shape, points.dtype, np.bincount(labels).tolist()) == ((101, 2), np.float32, [51, 50])
    assert np.array_equal(points, make_points(shape, count=101, seed=3)[0])
    assert not np.array_equal(points, make_points(shape, count=101, seed=4)[0])


@pytest.mark.parametrize(
    ("shape", "least", "most"), [("separable", 0.99, 1), ("wedge", 0, 0.8), ("curved", 0, 0.7)]
)
def test_logistic_regression_solves_only_the_separable_set(shape, least, most):
    trains, tests = point_splits(shape)
    accuracy = scores([fit_baseline("linear", train, "classification") for train in trains], tests)
    assert least <= accuracy.min() <= accuracy.max() <= most


@pytest.mark.parametrize(
    ("name", "shape", "solved"),
    [
        ("logistic_units", "wedge", True),
        ("logistic_units", "curved", False),
        ("wide", "curved", True),
        ("deep", "curved", True),
        ("scalar", "curved", True),
    ],
)
def test_which_network_solves_which_set(recipe, train, name, shape, solved):
    trains, tests = point_splits(shape)
    # The scalar engine takes the same steps, as test_scalar.py shows, but ten of its runs take too long.
    accuracy = scores(train(trains, recipe(name, engine="torch"), 2), tests)
    assert ((accuracy > 0.95) == solved).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("table", "classes"),
    [
        (load_diabetes(return_X_y=True), 0),
        (make_friedman1(400, noise=1, random_state=0), 0),
        (load_iris(return_X_y=True), 3),
        (make_moons(300, noise=0.2, random_state=0), 2),
    ],
    ids=["diabetes", "friedman", "iris", "moons"],
)
@pytest.mark.parametrize("name", ["default", "mlp"])
def test_the_general_recipes_keep_up_with_scikit_learn(recipe, train, table, classes, name):
    inputs, targets = table
    trains, tests = zip(
        *(split(inputs, targets if classes else scale(targets), seed) for seed in range(3)), strict=True
    )
    models = train(trains, recipe(name), classes)
    ours = scores(models, tests, "classification" if classes else "regression")
    linear, mlp = (LogisticRegression, MLPClassifier) if classes else (LinearRegression, MLPRegressor)
    for peer in (linear(), mlp(hidden_layer_sizes=[64], max_iter=1000, random_state=0)):
        pairs = zip(trains, tests, strict=True)
        theirs = [peer.fit(a.inputs, a.targets).score(b.inputs, b.targets) for a, b in pairs]
        assert ours.mean() > np.mean(theirs) - 0.03
