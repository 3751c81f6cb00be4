import numpy as np
import pytest
from sklearn import metrics

from glassnet.networks.baselines import fit_baseline
from glassnet.networks.models import Examples, predictions_of
from glassnet.networks.scores import Scores, measures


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
def test_regression_scores_by_hand(unit):
    found = measures(unit * np.array([1.0, 2, 5]), unit * np.array([1.0, 3, 3]), "regression")
    assert found["score"] == pytest.approx(1 - 5 / (8 / 3))
    assert (found["mae"] / unit, found["rmse"] / unit) == pytest.approx((1, (5 / 3) ** 0.5))


@pytest.mark.parametrize("classes", [2, 4])
def test_class_scores_equal_scikit_learns(classes):
    random = np.random.default_rng(0)
    chances, truth = random.dirichlet(np.ones(classes), 60), random.integers(classes, size=60)
    assert measures(chances, truth, "classification") == pytest.approx(
        {
            "score": metrics.accuracy_score(truth, chances.argmax(1)),
            "auc": metrics.roc_auc_score(truth, chances if classes > 2 else chances[:, 1], multi_class="ovr"),
            "log_loss": metrics.log_loss(truth, chances),
        }
    )


def test_a_class_that_training_lacks_gets_no_probability():
    model = fit_baseline("constant", Examples(np.zeros((4, 1)), np.array([0, 2, 2, 2])), "classification")
    assert predictions_of(model, np.zeros((1, 1)), "classification", classes=4).tolist() == [
        [0.25, 0, 0.75, 0]
    ]


@pytest.mark.parametrize(
    ("leads", "wins"),
    [
        ([0.011, -0.009] * 5, False),  # 0.797 against 0.796
        ([0.03, 0.002] * 5, False),  # a plain t-test would pass it, but the splits share their rows
        ([0.03, 0.02] * 5, True),
        ([0.001] * 10, False),
        ([0.3] * 9 + [200], True),
    ],
)
def test_a_model_wins_only_by_a_clear_paired_lead(leads, wins):
    rival = Scores({}, np.linspace(0.5, 0.9, 10), overlap=3 / 7)
    model = Scores({}, rival.samples + leads, overlap=3 / 7)
    assert model.beats(rival, least=0.002, confidence=0.975) == wins
    assert not rival.beats(model, least=0.002, confidence=0.975)
