import numpy as np
import pytest
import torch
from torch import nn

from glassnet.attribution.engine import attribute
from glassnet.base.errors import GlassnetError

SEEDS = 100
MODELS = {
    "one ReLU layer": lambda network: network(6, 16, 1),
    "deep softmax": lambda network: network(6, 16, 8, 3, activation=nn.Tanh, end=[nn.Softmax(dim=1)]),
    "general": lambda network: network(6, 16, 4, end=[nn.LayerNorm(4)]),
}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize(
    ("background_rows", "permutations"), [(1, 128), (30, 128), (100, 128), (2000, 128), (2000, 1)]
)
def test_intervals_cover_as_often_as_they_claim(kind, background_rows, permutations, network, tables):
    model, (rows, background) = MODELS[kind](network), tables(6, background_rows, 6)
    truth = attribute(model, rows, background, method="exact").values
    runs = [
        attribute(model, rows, background, method="sampled", permutations=permutations, seed=seed)
        for seed in range(SEEDS)
    ]
    errors = np.array([run.values - truth for run in runs])
    standard_errors = np.array([run.standard_errors for run in runs])

    # The fewest orders give 16 degrees of freedom, at which the true rates are 66.8% and 93.2%.
    assert np.mean(np.abs(errors) <= standard_errors) == pytest.approx(0.683, abs=0.04)
    assert np.mean(np.abs(errors) <= 1.96 * standard_errors) == pytest.approx(0.95, abs=0.03)
    assert (np.abs(errors.mean(axis=0)) < 4.5 * errors.std(axis=0) / SEEDS**0.5).all()  # no bias
    assert np.abs(errors.sum(axis=2)).max() < 1e-5  # every run adds up


@pytest.mark.parametrize("kind", MODELS)
def test_grouped_columns_move_together(kind, network, tables, brute_force):
    model, (rows, background), players = MODELS[kind](network), tables(40, 600, 6), [[5, 0], [2], [1, 3], [4]]
    result = attribute(model, rows, background, players=players, method="sampled")
    errors = result.values - brute_force(model, rows, background, players)[0]
    assert (np.abs(errors) < 5 * result.standard_errors).all()
    assert np.abs(errors).max() < 0.1


def test_ignored_and_constant_columns_get_nothing(network, tables):
    model, (rows, background) = network(6, 16, 1), tables(4, 3000, 6)
    model[0].weight.data[:, 1] = 0
    rows[:, 4] = background[:, 4] = 7
    result = attribute(model, rows, background, method="sampled")
    np.testing.assert_allclose(result.values[:, [1, 4]], 0, atol=1e-7)


def test_a_sorted_background_is_sampled_to_its_end(network, tables):
    model, (rows, background) = network(4, 8, 1), tables(3, 50_000, 4)
    background[-5000:] += 4
    exact, sampled = (attribute(model, rows, background, method=method) for method in ("exact", "sampled"))
    assert (np.abs(sampled.values - exact.values) < 4 * sampled.standard_errors).all()
    np.testing.assert_allclose(
        sampled.base_values, model(torch.from_numpy(background)).mean().item(), rtol=1e-5
    )


def test_the_seed_decides_the_draws(network, tables):
    problem = network(6, 8, 1), *tables(3, 20, 6)
    first, again, other = (attribute(*problem, method="sampled", seed=seed).values for seed in (0, 0, 1))
    assert first.tobytes() == again.tobytes() != other.tobytes()


def test_a_smaller_budget_gives_up_interactions_then_exactness_then_precision(network, tables):
    problem = network(12, 4, 4, 1), *tables(2, 10, 12)
    results = [attribute(*problem, budget=10.0**power, interactions=True) for power in np.arange(9, 3, -0.5)]
    stages = [(result.exact, result.interactions is not None) for result in results]
    assert list(dict.fromkeys(stages)) == [(True, True), (True, False), (False, False)]
    assert all(result.method.startswith("Exact" if result.exact else "Sampled") for result in results)
    errors = [result.standard_errors.mean() for result in results if not result.exact]
    assert errors[-1] > 3 * errors[0] > 0
    assert attribute(*problem, budget=1, method="exact").exact


def test_exact_values_out_of_reach_are_refused_and_auto_samples(network, tables):
    problem = network(1100, 4, 4, 1), *tables(1, 5, 1100)
    with pytest.raises(GlassnetError, match="1100 players"):
        attribute(*problem, method="exact")
    assert not attribute(*problem, permutations=32).exact


def test_progress_counts_up_to_its_total(network, tables):
    seen = []
    attribute(
        network(6, 8, 1), *tables(70, 20, 6), method="sampled", on_progress=lambda *step: seen.append(step)
    )
    assert len(seen) > 1
    assert seen == [(done, len(seen)) for done in range(1, len(seen) + 1)]
