from functools import partial

import numpy as np
import pytest
import shap
import torch
from torch import nn

from glassnet.attribution import engine
from glassnet.attribution.engine import attribute
from glassnet.attribution.mlp import ELEMENTWISE
from glassnet.attribution.results import Attribution
from glassnet.attribution.smooth import SMOOTH
from glassnet.base import storage

GROUPS = [[4, 0], [1], [6, 2, 3], [5]]
LEAKY = partial(nn.LeakyReLU, 0.2)
ALGORITHMS = [
    *((how, activation) for how in ("sorting", "meeting") for activation in (nn.ReLU, LEAKY)),
    *(
        (how, activation)
        for how in ("Fourier", "pooling")
        for activation in (*SMOOTH, partial(nn.GELU, "tanh"))
    ),
    ("running the network", nn.ReLU),
]


@pytest.fixture
def by(monkeypatch):
    """`attribute`, held to the exact algorithm whose description has the given words."""
    offered = engine._exact_plans

    def run(how, *arguments, **options):
        monkeypatch.setattr(
            engine, "_exact_plans", lambda *given: (p for p in offered(*given) if how in p.how)
        )
        return attribute(*arguments, method="exact", **options)

    return run


def assert_close(found, expected, relative=1e-5):
    np.testing.assert_allclose(found, expected, rtol=0, atol=relative * np.abs(expected).max())


@pytest.mark.parametrize(("how", "activation"), ALGORITHMS)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-11)])
@pytest.mark.parametrize("players", [None, GROUPS, [list(range(7))]])
def test_every_algorithm_matches_the_definition(
    how, activation, dtype, tolerance, players, by, network, tables, brute_force
):
    model, (rows, background) = network(7, 5, 3, activation=activation).to(dtype), tables(3, 11, 7)
    values, interactions = brute_force(model, rows, background, players)
    result = by(how, model, rows, background, players=players, interactions=True)
    assert_close(result.values, values, tolerance)
    assert_close(result.interactions, interactions, tolerance)
    assert result.exact and not result.standard_errors.any()


@pytest.mark.parametrize("how", ["sorting", "meeting"])
def test_ties_and_sums_of_exactly_zero(how, by, network, brute_force):
    model, random = network(6, 8, 1), np.random.default_rng(0)
    for parameter in model[0].parameters():
        parameter.data = torch.randint(-1, 2, parameter.shape).float()
    rows, background = random.integers(2, size=(9, 6)), random.integers(2, size=(16, 6))
    assert_close(by(how, model, rows, background).values, brute_force(model, rows, background)[0])


@pytest.mark.parametrize("activation", SMOOTH)
@pytest.mark.parametrize("scale", [1e-4, 30])
def test_fourier_series_hold_for_tiny_and_huge_weights(activation, scale, by, network, tables, brute_force):
    model, (rows, background) = network(5, 3, 1, activation=activation), tables(3, 7, 5)
    model[0].weight.data *= scale
    for how in "Fourier", "pooling":
        assert_close(by(how, model, rows, background).values, brute_force(model, rows, background)[0])


@pytest.mark.parametrize("activation", ELEMENTWISE)
@pytest.mark.parametrize("end", [(), (nn.Sigmoid(),), (nn.Softmax(dim=1),), (nn.LogSoftmax(dim=-1),)])
def test_deep_networks_with_any_ending(activation, end, network, tables, brute_force):
    model, (rows, background) = network(4, 6, 5, 3, activation=activation, end=end), tables(3, 7, 4)
    result = attribute(model, rows, background)
    assert "running the network" in result.method
    assert_close(result.values, brute_force(model, rows, background)[0])


@pytest.mark.parametrize("how", ["running the network", "sorting"])
def test_batch_normalization_and_dropout_fold_away(how, by, tables, brute_force):
    block = nn.Sequential(nn.Linear(5, 8, bias=False), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.5))
    model = nn.Sequential(nn.BatchNorm1d(5, affine=False), block, nn.BatchNorm1d(8), nn.Linear(8, 2))
    for tensor in [*model.parameters(), *model.buffers()]:
        if tensor.is_floating_point():
            tensor.data += torch.rand_like(tensor) / 2 - 0.25
    rows, background = tables(3, 7, 5)
    assert_close(by(how, model, rows, background).values, brute_force(model, rows, background)[0])


@pytest.mark.parametrize(
    ("how", "activation"),
    [
        ("running", nn.ReLU),
        ("sorting", nn.ReLU),
        ("meeting", nn.ReLU),
        ("Fourier", nn.Tanh),
        ("pooling", nn.Tanh),
    ],
)
def test_agrees_with_shap_on_a_background_that_spans_many_jobs(how, activation, by, network, tables):
    model, (rows, background) = network(9, 8, 2, activation=activation), tables(20, 700, 9)
    explainer = shap.ExactExplainer(
        lambda table: model(torch.as_tensor(table).float()).detach().numpy(),
        shap.maskers.Independent(background, max_samples=len(background)),
    )
    theirs, ours = explainer(rows[-2:], silent=True), by(how, model, rows, background)
    assert_close(ours.values[-2:], theirs.values)
    assert_close(ours.base_values, theirs.base_values[0])
    assert_close(ours.values.sum(axis=1) + ours.base_values, model(torch.from_numpy(rows)).detach().numpy())


@pytest.mark.parametrize(("activation", "features"), [(nn.ReLU, 25), (nn.Tanh, 61)])
def test_many_features_are_exact_for_one_hidden_layer(activation, features, network, tables):
    model, (rows, background) = network(features, 6, 1, activation=activation), tables(2, 8, features)
    exact = attribute(model, rows, background)
    sampled = attribute(model, rows, background, method="sampled", permutations=20_000)
    assert exact.exact
    assert (np.abs(exact.values - sampled.values) < 5 * sampled.standard_errors).all()
    assert_close(exact.values, sampled.values, relative=0.01)


def test_meeting_in_the_middle_matches_enumeration_at_19_features(by, network, tables):
    model, (rows, background) = network(19, 4, 1), tables(1, 3, 19)
    assert_close(by("meeting", model, rows, background).values, by("running", model, rows, background).values)


def test_linear_and_logistic_models_are_exact_at_any_size(tables):
    layer, (rows, background) = nn.Linear(80, 1), tables(3, 20, 80)
    linear = attribute(layer, rows, background, interactions=True)
    expected = (rows - background.mean(axis=0)) * layer.weight.detach().numpy()
    assert_close(linear.values[..., 0], expected)
    assert_close(linear.interactions[..., 0], expected[:, None] * np.eye(80))
    assert "Fourier" in attribute(nn.Sequential(layer, nn.Sigmoid()), rows, background).method


def test_logistic_regression_matches_the_definition(by, network, tables, brute_force):
    model, (rows, background) = network(6, 2, end=[nn.Sigmoid()]), tables(3, 7, 6)
    for how in "Fourier", "pooling":
        assert_close(by(how, model, rows, background).values, brute_force(model, rows, background)[0])


@pytest.mark.parametrize(
    ("how", "activation"),
    [
        ("running", nn.GELU),
        ("sorting", nn.ReLU),
        ("meeting", nn.ReLU),
        ("Fourier", nn.Tanh),
        ("pooling", nn.Tanh),
        ("random", nn.GELU),
    ],
)
def test_the_thread_count_changes_no_byte(how, activation, by, network, tables):
    model, (rows, background) = network(9, 24, 3, activation=activation), tables(35, 130, 9)
    run = partial(attribute, method="sampled", permutations=200) if how == "random" else partial(by, how)
    threads, found = torch.get_num_threads(), []
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            result = run(model, rows, background)
            found.append(
                [array.tobytes() for array in (result.values, result.standard_errors, result.base_values)]
            )
            assert torch.get_num_threads() == count
    finally:
        torch.set_num_threads(threads)
    assert found[0] == found[1]


def test_an_attribution_survives_storage(network, tables, tmp_path):
    result = attribute(network(3, 4, 2), *tables(2, 5, 3), interactions=True)
    storage.save(tmp_path / "attribution", result)
    np.testing.assert_equal(vars(storage.load(tmp_path / "attribution", Attribution)), vars(result))
