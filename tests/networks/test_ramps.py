"""The default recipe: ramps, members, a running average and a floor."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression

from glassnet.networks.models import Examples, Layer, TrainedNetwork, Weights
from glassnet.networks.ramps import RampBasis
from glassnet.networks.stack import Objective, Stack, Start
from glassnet.networks.training import _mean_of


def awkward(rows, columns, seed):
    """Normal, rare 0 or 1, long-tailed, constant and few-valued columns."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    inputs = np.column_stack([x[:, 0], x[:, 1] > 1.5, np.exp(3 * x[:, 2]), 0 * x[:, 3], x[:, 4].round()])
    return Examples(inputs[:, :columns].astype(np.float32), random.normal(size=rows))


def textbook_features(inputs, basis):
    """Each clipped and standardized value, then each centred ramp."""
    values, ramps = [], []
    for column, knots in zip(inputs.T.astype(float), basis.knots, strict=True):
        clipped = column.clip(knots[0], knots[-1])
        values.append((clipped - clipped.mean()) / (clipped.std() if len(knots) > 2 else 1))
        ramps += [np.interp(column, pair, [0, basis.height]) for pair in pairwise(knots)]
    return torch.tensor(np.column_stack([*values, *(ramp - ramp.mean() for ramp in ramps)]))


@pytest.mark.parametrize("units", [3, 32])
def test_outputs_gradients_and_the_saved_module_equal_autograd_on_textbook_features(recipe, units):
    network, splits = recipe("default", hidden=[units]), [awkward(200, 5, 0), awkward(200, 2, 1)]
    starts = [
        Start(network, x, outputs=1, seed=0, number=0, held_out=slice(0), basis=RampBasis.fit(x.inputs, 8))
        for x in splits
    ]
    for start in starts:
        start.layers[0].weight[:] = np.random.default_rng(0).normal(size=start.layers[0].weight.shape)
    stack = Stack(starts, torch.device("cpu"))
    objective = Objective(stack, splits, "regression")
    objective.backpropagate(objective.batch(np.tile(np.arange(200), (2, 1))))

    for index, (split, start) in enumerate(zip(splits, starts, strict=True)):
        W, b, V, c = (
            torch.tensor(x).double().requires_grad_() for y in start.layers for x in vars(y).values()
        )
        outputs = ((textbook_features(split.inputs, start.basis) @ W.T + b).relu() @ V.T + c)[:, 0]
        (outputs - torch.tensor(split.targets)).square().mean().backward()
        np.testing.assert_allclose(stack.first.weight.gradient[index, :, : W.shape[1]], W.grad, atol=1e-4)
        np.testing.assert_allclose(stack.first.bias.gradient[index, :, 0], b.grad, atol=1e-4)
        saved = TrainedNetwork(Weights(stack.weights_of(index), "relu", start.basis.knots))
        np.testing.assert_allclose(saved.predict(split.inputs), outputs.detach(), atol=1e-4)


@pytest.mark.parametrize("widths", [[4, 3], [4, 5, 3], [4, 5, 2, 3]])
def test_joined_members_give_the_mean_of_their_outputs(widths):
    random = np.random.default_rng(0)
    shapes = [*zip(widths[1:], widths, strict=False)]
    members = [[Layer(random.normal(size=x), random.normal(size=x[0])) for x in shapes] for _ in range(3)]
    inputs = random.normal(size=(9, 4))
    *each, joined = (
        TrainedNetwork(Weights(x, "tanh")).outputs(inputs) for x in [*members, _mean_of(members)]
    )
    torch.testing.assert_close(joined, torch.stack(each).mean(0))


def test_it_finds_a_sharp_step_and_ignores_a_wild_cell(recipe, train):
    inputs = np.random.default_rng(0).uniform(-1, 1, (1500, 3)).astype(np.float32)
    targets = (np.abs(inputs[:, 0] - 0.3) < 0.1) + 0.3 * inputs[:, 1]
    inputs[[0, -1], 1] = 1e4
    (model,) = train([Examples(inputs[:1000], targets[:1000])], recipe("default"))
    assert np.square(model.predict(inputs[1000:]) - targets[1000:]).mean() < 0.1 * targets.var()


def test_without_hidden_layers_the_default_is_linear(recipe, train, make_examples):
    (model,) = train([make_examples()], recipe("default", hidden=[], epochs=5))
    assert [type(layer) for layer in model.module] == [torch.nn.Linear]


def test_a_long_tailed_positive_target_gets_no_negative_prediction(recipe, train):
    inputs = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
    examples = Examples(inputs, np.exp(1.5 * inputs.sum(1)))
    (free,), (floored,) = (train([examples], recipe("default", floor=x, epochs=20)) for x in (False, True))
    assert free.predict(inputs).min() < 0 < floored.predict(inputs).min()
    outputs = floored.module_for(inputs)(torch.tensor(inputs)).detach()[:, 0].numpy()
    np.testing.assert_allclose(floored.scale.undo(outputs), floored.predict(inputs), 1e-4, 1e-3)


def test_splits_of_different_sizes_train_as_they_would_alone(recipe, train, make_examples):
    network, splits = (
        recipe("default", epochs=3),
        [make_examples(rows=rows, seed=rows) for rows in (50, 70, 50)],
    )
    for seed, (split, model) in enumerate(zip(splits, train(splits, network), strict=True)):
        (alone,) = train([split], network, seeds=[seed])
        np.testing.assert_allclose(model.predict(split.inputs), alone.predict(split.inputs), atol=1e-3)


def test_a_group_is_held_out_whole(recipe):
    split = Examples(np.zeros((80, 1)), np.zeros(80), groups=np.arange(80) % 16)
    start = Start(recipe("default"), split, outputs=1, seed=0, number=0, held_out=slice(10, 20))
    assert not {*split.groups[start.validation_rows]} & {*split.groups[start.train_rows]}


@pytest.mark.parametrize("rows", [30, 140])
def test_a_small_clean_linear_table_is_not_shrunk(recipe, train, make_examples, rows):
    (model,), new = (
        train([make_examples(rows=rows, noise=0.05)], recipe("default")),
        make_examples(noise=0, seed=1),
    )
    assert np.square(model.predict(new.inputs) - new.targets).mean() < 0.03 * new.targets.var()


def test_few_noisy_linear_rows_are_blended_with_least_squares(recipe, train, make_examples):
    splits, new = (
        [make_examples(rows=120, columns=12, noise=1, seed=x) for x in range(4)],
        make_examples(rows=500, columns=12, noise=0, seed=9),
    )

    def error(models):
        return np.mean([np.square(model.predict(new.inputs) - new.targets) for model in models])

    alone, blended = (error(train(splits, recipe("default", blend=x))) for x in (False, True))
    assert blended < min(
        0.9 * alone, 1.5 * error(LinearRegression().fit(x.inputs, x.targets) for x in splits)
    )
