"""Each technique has the effect for which it is taught."""

from functools import partial

import numpy as np
import pytest
import torch

from glassnet.networks.l2_search import choose_l2
from glassnet.networks.loop import learning_rate
from glassnet.networks.models import Examples
from glassnet.networks.stack import Start, first_layer


def error(trained, examples):
    return np.mean((trained.predict(examples.inputs) - examples.targets) ** 2)


@pytest.mark.parametrize(
    "technique",
    [
        {"l1": 0.05},
        {"l2": 0.1},
        {"l2_search": [0.1, 1, 10, 100]},
        {"weight_decay": 0.2},
        {"weight_decay": 3.0, "optimizer": "adamw"},
        {"dropout": 0.8},
        {"noise": 0.6},
        {"early_stopping": True},
    ],
    ids=str,
)
def test_a_regularizer_trades_training_error_for_test_error(recipe, make_examples, train, technique):
    splits = [make_examples(columns=8, noise=2, seed=seed) for seed in range(8)]
    fresh = make_examples(rows=1000, columns=8, noise=2, seed=99)
    free, held = train(splits, recipe(hidden=[32])), train(splits, recipe(hidden=[32], **technique))
    assert sum(map(error, held, splits, strict=True)) > sum(map(error, free, splits, strict=True))
    assert sum(error(model, fresh) for model in held) < 0.9 * sum(error(model, fresh) for model in free)


def test_l2_on_a_linear_model_is_ridge_regression(recipe, make_examples, train):
    split = make_examples()
    [trained] = train([split], recipe(hidden=[], l2=0.5))
    centred = split.inputs - split.inputs.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred + 0.5 * len(centred) * np.eye(4), centred.T @ split.targets)
    assert trained.weights.layers[0].weight[0] == pytest.approx(ridge, abs=1e-4)


def test_l1_silences_the_columns_that_do_not_matter(recipe, make_examples, train):
    [trained] = train([make_examples(columns=10)], recipe(hidden=[], l1=0.4, schedule="exponential"))
    weights = trained.weights.layers[0].weight[0]
    assert np.flatnonzero(np.abs(weights) > 0.002).tolist() == [0, 1]


def test_the_search_penalizes_noisy_rows_more_than_clean_ones(recipe, make_examples, train):
    splits = [make_examples(rows=200, noise=noise) for noise in (0.05, 4)]
    splits = [Examples(x.inputs, x.targets / x.targets.std()) for x in splits]
    network = recipe("mlp")
    attempts = [partial(Start, network, split, outputs=1, seed=seed) for seed, split in enumerate(splits)]
    clean, noisy = choose_l2(
        splits, network, attempts, task="regression", device=torch.device("cpu"), watch=iter
    )
    assert noisy >= 10 * clean


def test_early_stopping_waits_out_its_patience_and_restores_the_best_weights(recipe, make_examples, train):
    split = make_examples(columns=8, noise=2)
    # Few enough epochs that each is on the curve.
    network = recipe(early_stopping=True, patience=7, epochs=70, batch_norm=True)
    [trained] = train([split], network)
    losses = trained.curves["validation_loss"]
    assert len(losses) == np.argmin(losses) + 1 + 7 < 70
    rows = Start(network, split, outputs=1, seed=0, number=0, held_out=slice(9)).validation_rows
    assert error(trained, Examples(split.inputs[rows], split.targets[rows])) == pytest.approx(
        min(losses), rel=1e-4
    )


def test_early_stopping_never_learns_from_its_validation_rows(recipe, make_examples, train):
    split = make_examples()
    network = recipe(early_stopping=True, epochs=20, batch_size=10)
    rows = Start(network, split, outputs=1, seed=0, number=0, held_out=slice(9)).validation_rows
    spoiled = Examples(split.inputs, split.targets + 50 * np.isin(np.arange(60), rows))
    first, second = train([split, spoiled], network, seeds=[0, 0])
    assert first.curves["train_loss"] == pytest.approx(second.curves["train_loss"], rel=1e-4)
    assert first.curves["validation_loss"] != second.curves["validation_loss"]


@pytest.mark.parametrize(
    ("init", "variance"), [("torch", 1 / 900), ("uniform", 1 / 3), ("xavier", 2 / 400), ("he", 2 / 300)]
)
def test_first_weights_have_the_variance_of_their_scheme(init, variance):
    assert first_layer(300, 100, init, np.random.default_rng(0)).weight.var() == pytest.approx(
        variance, rel=0.03
    )


@pytest.mark.parametrize("cure", [{"init": "he"}, {"batch_norm": True}], ids=str)
def test_a_deep_network_stalls_unless_its_signal_keeps_its_scale(recipe, make_examples, train, cure):
    split = make_examples()
    deep = {"depth": 12, "width": 32, "optimizer": "sgd", "learning_rate": 0.003, "epochs": 150}
    [stalled], [cured] = train([split], recipe(**deep)), train([split], recipe(**deep | cure))
    assert error(stalled, split) > 0.9 * split.targets.var()
    assert error(cured, split) < 0.3 * split.targets.var()


def test_width_and_depth_each_add_capacity(recipe, train):
    inputs = np.linspace(-2, 2, 100, dtype=np.float32)[:, None]
    wave = Examples(inputs, np.sin(4 * inputs[:, 0]))

    def least_error(depth, width):
        return error(train([wave], recipe(depth=depth, width=width, activation="tanh", restarts=4))[0], wave)

    assert max(least_error(1, 16), least_error(3, 3)) < 0.5 * least_error(1, 2)


def test_schedules_by_hand(recipe):
    def rates(schedule, epochs):
        network = recipe(schedule=schedule, learning_rate=1, final_rate_share=0.01, rate_drops=2)
        return [learning_rate(network, epoch, epochs) for epoch in range(epochs)]

    assert rates("constant", 3) == [1, 1, 1]
    assert rates("step", 6) == pytest.approx([1, 1, 0.1, 0.1, 0.01, 0.01])
    assert rates("exponential", 3) == pytest.approx([1, 0.1, 0.01])


@pytest.mark.parametrize("schedule", ["step", "exponential"])
def test_a_falling_rate_settles_the_noise_of_small_batches(recipe, make_examples, train, schedule):
    splits = [make_examples()] * 8
    noisy = {"hidden": [], "optimizer": "sgd", "learning_rate": 0.15, "batch_size": 2, "epochs": 12}
    steady, falling = train(splits, recipe(**noisy)), train(splits, recipe(**noisy, schedule=schedule))
    assert sum(map(error, falling, splits, strict=True)) < 0.8 * sum(map(error, steady, splits, strict=True))


@pytest.mark.parametrize("change", [{"batch_size": 4}, {"optimizer": "adam"}], ids=str)
def test_small_batches_and_adam_learn_faster_from_small_inputs(recipe, make_examples, train, change):
    split = make_examples()
    split = Examples(split.inputs / 5, split.targets)
    slow = {"hidden": [], "optimizer": "sgd", "learning_rate": 0.1, "epochs": 50}
    [before], [after] = train([split], recipe(**slow)), train([split], recipe(**slow | change))
    assert error(after, split) < 0.7 * error(before, split)


@pytest.mark.parametrize(("limit", "count"), [(None, 3), (2, 2), (9, 3)])
def test_an_epoch_is_whole_batches_of_different_rows(recipe, make_examples, limit, count):
    network = recipe(batch_size=16, batches_per_epoch=limit)
    start = Start(network, make_examples(), outputs=1, seed=0, number=0, held_out=slice(0))
    first, second = start.draw_batches(), start.draw_batches()
    assert first.shape == (count, 16)
    assert len(np.unique(first)) == first.size
    assert not np.array_equal(first, second)


def test_a_standardized_target_makes_its_units_irrelevant(recipe, make_examples, train):
    split = make_examples()
    large = Examples(split.inputs, 1e6 + 1e4 * split.targets)
    small_model, large_model = train([split, large], recipe(standardize_target=True, epochs=30), seeds=[0, 0])
    assert error(large_model, large) == pytest.approx(1e8 * error(small_model, split), rel=1e-3)
    assert large_model.curves["train_loss"][-1] == pytest.approx(error(large_model, large), rel=1e-3)
    assert error(train([large], recipe(epochs=30))[0], large) > large.targets.var()
