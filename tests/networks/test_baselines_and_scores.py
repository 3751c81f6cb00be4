import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score

from glassnet.networks.baselines import fit_linear
from glassnet.networks.examples import Examples
from glassnet.networks.mlp import predict
from glassnet.networks.scores import constant_score, score


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("columns", [4, 150], ids=["more rows", "more columns"])
def test_the_linear_model_is_scikit_learns(make_examples, classes, columns):
    table = make_examples(classes, rows=120, columns=columns)
    one_hot = np.eye(3)[np.arange(120) % 3]
    exact = np.hstack([table.inputs + 2, (one_hot - 1 / 3) / one_hot.std(), np.ones((120, 1))])
    inputs, targets = exact.astype(np.float32), table.targets[:80]
    task = "classification" if classes else "regression"
    ours = predict(fit_linear(Examples(inputs[:80], targets), task=task, classes=classes), inputs, task)
    if classes:
        theirs = LogisticRegression(tol=1e-10, max_iter=10_000).fit(exact[:80], targets).predict_proba(exact)
    else:
        theirs = LinearRegression().fit(exact[:80], targets).predict(exact)
    assert ours == pytest.approx(theirs, abs=2e-4)


def test_a_class_without_training_rows_keeps_its_output_and_is_never_predicted(make_examples):
    split = make_examples(3)
    probabilities = predict(
        fit_linear(split, task="classification", classes=4), split.inputs, "classification"
    )
    assert probabilities[:, 3].max() < 1e-3


@pytest.mark.parametrize(
    ("predictions", "targets"),
    [([1, 2, 4], [1, 3, 3]), ([9, 0, 9], [1, 2, 3]), ([2, 2], [2, 2]), ([1, 2], [2, 2])],
)
def test_r_squared_is_scikit_learns(predictions, targets):
    assert score(np.array(predictions), np.array(targets), "regression") == pytest.approx(
        r2_score(targets, predictions)
    )


def test_accuracy_by_hand():
    probabilities = np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.3, 0.4, 0.3], [0.9, 0.1, 0.0]])
    assert score(probabilities, np.array([0, 2, 1, 1]), "classification") == 0.75


@pytest.mark.parametrize(
    ("task", "dummy"), [("regression", DummyRegressor), ("classification", DummyClassifier)]
)
def test_the_constant_score_is_that_of_scikit_learns_dummy(task, dummy):
    train, test = np.array([0, 1, 1, 1, 2]), np.array([0, 0, 0, 1, 3])
    expected = dummy().fit(train[:, None], train).score(test[:, None], test)
    assert constant_score(train, test, task) == pytest.approx(expected)
