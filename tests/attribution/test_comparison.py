import numpy as np
import pytest
import shap
import torch
from captum.attr import InputXGradient, IntegratedGradients, Saliency
from torch import nn

from glassnet.attribution import comparison
from glassnet.attribution.comparison import (
    NotApplicableError,
    compare_methods,
    deep_values,
    gradient,
    gradient_times_input,
    integrated_gradients,
    rank_agreement,
    relative_error,
)
from glassnet.attribution.engine import attribute
from glassnet.attribution.results import MethodResult
from glassnet.base import storage


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.GELU])
def test_gradient_methods_match_captum(activation, network, tables):
    model, (rows, baseline) = (
        network(5, 8, 8, 3, activation=activation, end=[nn.Dropout()]),
        tables(100, 1, 5),
    )
    ours = (
        gradient(model, rows),
        gradient_times_input(model, rows),
        integrated_gradients(model, rows, baseline),
    )
    assert model.training and model[0].weight.grad is None

    inputs = torch.tensor(rows, requires_grad=True)
    model.eval()
    for output in range(3):
        theirs = [
            Saliency(model).attribute(inputs, target=output, abs=False),
            InputXGradient(model).attribute(inputs, target=output),
            IntegratedGradients(model).attribute(inputs, torch.tensor(baseline), target=output),
        ]
        np.testing.assert_allclose(np.stack(ours)[..., output], [each.detach() for each in theirs], atol=1e-5)


@pytest.mark.parametrize("activation", [nn.ReLU, nn.LeakyReLU, nn.Tanh, nn.Sigmoid])
def test_deep_explainer_gets_the_whole_background_and_leaves_no_trace(activation, tables):
    model = nn.Sequential(nn.Linear(5, 8), nn.BatchNorm1d(8), activation(), nn.Dropout(), nn.Linear(8, 2))
    rows, background = map(torch.from_numpy, tables(3, 150, 5))
    attributes = [set(vars(part)) for part in model.modules()]
    ours = deep_values(model, rows, background)
    assert model.training and [set(vars(part)) for part in model.modules()] == attributes
    np.testing.assert_allclose(ours, shap.DeepExplainer(model.eval(), background).shap_values(rows))


def test_deep_explainer_says_when_it_does_not_apply(network, tables):
    problem = network(5, 8, 1, activation=nn.Tanhshrink), *tables(3, 9, 5)
    deep, *others = compare_methods(*problem, attribute(*problem))
    assert deep.values is None and deep.error is None and "Tanhshrink" in deep.note
    assert all(other.values is not None for other in others)

    reused = network(5, 8, 8, 1)
    reused[3] = reused[1]
    with pytest.raises(NotApplicableError):
        deep_values(reused, *problem[1:])


def test_on_a_linear_model_all_but_the_bare_gradient_are_exact(tables, tmp_path):
    model, (rows, background), players = (
        nn.Sequential(nn.Linear(5, 2)),
        tables(6, 9, 5),
        [[3], [4, 0], [1, 2]],
    )
    background -= background.mean(axis=0)
    reference, seconds = attribute(model, rows, background, players=players), {}
    results = compare_methods(
        model, rows, background, reference, players=players, on_timed=seconds.__setitem__
    )
    assert {result.name: result.error < 1e-5 for result in results} == {
        "DeepExplainer": True,
        "Gradient": False,
        "Gradient × input": True,
        "Integrated gradients": True,
    }
    assert results[0].rank_agreement == pytest.approx(1)
    assert list(seconds) == [result.name for result in results]

    storage.save(tmp_path / "methods", results)
    stored = storage.load(tmp_path / "methods", list[MethodResult])
    np.testing.assert_equal(list(map(vars, stored)), list(map(vars, results)))


@pytest.mark.parametrize(
    ("pairs", "covered", "note"),
    [
        (3000, 30, "Against the whole background. On 30 rows drawn at random from 40."),
        (500, 10, "Against 50 background rows drawn from 100, which adds to its error. On 10 rows"),
    ],
)
def test_deep_explainers_limits_are_stated(pairs, covered, note, network, tables, monkeypatch):
    monkeypatch.setattr(comparison, "DEEP_NUMBERS", pairs * (3 + comparison.TYPICAL_UNITS))
    problem = network(3, 4, 1), *tables(40, 100, 3)
    deep = compare_methods(*problem, attribute(*problem))[0]
    assert len(deep.values) == covered and deep.note.startswith(note)


def test_scores_worked_by_hand():
    truth, values = np.array([[[1.0], [-2.0], [5.0]]]), np.array([[[3.0], [-2.0], [7.0]]])
    assert relative_error(values, truth) == 4 / 8
    assert rank_agreement(values, truth) == pytest.approx(0.5)
    assert relative_error(values, 0 * truth) is None and rank_agreement(0 * values, truth) is None


def test_deep_explainers_error_is_not_that_of_the_first_rows(network, tables, monkeypatch):
    model, (rows, background) = network(3, 8, 1), tables(200, 20, 3)
    rows = rows[np.argsort(rows[:, 0])]
    reference = attribute(model, rows, background)
    monkeypatch.setattr(comparison, "DEEP_PASSES", 50)
    deep = compare_methods(model, rows, background, reference)[0]
    assert np.histogram(deep.rows, bins=4, range=(0, 200))[0].min() > 5
    expected = deep_values(model, rows, background)[deep.rows]
    assert deep.error == pytest.approx(relative_error(expected, reference.values[deep.rows]))
