from types import SimpleNamespace

import numpy as np
import pytest

from glassnet.networks.baselines import fit_baseline, score
from glassnet.networks.models import Examples


@pytest.mark.parametrize("columns", [4, 150], ids=["more rows", "more columns"])
@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-50, 0), (1e50, 1e56)])
def test_the_linear_model_is_least_squares_despite_collinear_inputs(make_examples, columns, unit, origin):
    table = make_examples(rows=120, columns=columns)
    one_hot = np.eye(3)[np.arange(120) % 3]
    exact = np.hstack([table.inputs + 2, (one_hot - 1 / 3) / one_hot.std(), np.ones((120, 1))])
    centred, targets = exact - exact[:80].mean(0), table.targets[:80]
    expected = centred @ np.linalg.lstsq(centred[:80], targets - targets.mean())[0] + targets.mean()
    inputs = exact.astype(np.float32)
    model = fit_baseline("linear", Examples(inputs[:80], targets * unit + origin), "regression")
    assert (model.predict(inputs.astype(float)) - origin) / unit == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_r_squared_by_hand(unit):
    model = SimpleNamespace(predict=lambda _: unit * np.array([1.0, 2, 4]))
    assert score(model, Examples(None, unit * np.array([1.0, 3, 3])), "regression") == pytest.approx(
        1 - 2 / (8 / 3)
    )


def test_accuracy_by_hand():
    probabilities = np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.3, 0.4, 0.3], [0.9, 0.1, 0.0]])
    model = SimpleNamespace(predict_proba=lambda _: probabilities)
    assert score(model, Examples(None, np.array([0, 2, 1, 1])), "classification") == 0.75


@pytest.mark.parametrize(("task", "expected"), [("regression", 1 - 7 / 6.8), ("classification", 0.2)])
def test_the_constant_baseline_gives_the_mean_or_the_commonest_class(task, expected):
    train, test = (Examples(np.zeros((5, 1)), np.array(x)) for x in ([0, 1, 1, 1, 2], [0, 0, 0, 1, 3]))
    assert score(fit_baseline("constant", train, task), test, task) == pytest.approx(expected)
