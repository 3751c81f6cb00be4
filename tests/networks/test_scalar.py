import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from glassnet.networks.models import TrainedNetwork, Weights
from glassnet.networks.scalar import ScalarNetwork, Value, cross_entropy, weighted_sum
from glassnet.networks.stack import first_layer


def test_a_value_that_is_used_twice_sums_both_paths():
    x, zero = Value(3.0), Value(0.0)
    square = weighted_sum([x], [x], zero)
    result = weighted_sum([square], [square], square)  # x⁴ + x²
    result.backward()
    assert (result.number, x.gradient) == (90, 4 * 27 + 2 * 3)


@pytest.mark.parametrize(("log_odds", "label", "loss"), [(0, 1, math.log(2)), (1000, 0, 1000), (-1000, 0, 0)])
def test_cross_entropy_by_hand(log_odds, label, loss):
    assert cross_entropy(Value(log_odds), label).number == pytest.approx(loss)


@pytest.mark.parametrize("seed", range(5))
def test_gradients_equal_torchs(make_examples, seed):
    split, random = make_examples(2, columns=2, seed=seed), np.random.default_rng(seed)
    layers = [first_layer(*shape, "uniform", random) for shape in [(2, 4), (4, 3), (3, 1)]]
    scalar, model = ScalarNetwork(layers), TrainedNetwork(Weights(layers, "relu")).module.double()
    loss = scalar.loss(split.inputs, split.targets)
    loss.backward()
    log_odds = model(torch.tensor(split.inputs).double())[:, 0]
    expected = functional.binary_cross_entropy_with_logits(log_odds, torch.tensor(split.targets).double())
    expected.backward()
    gradients = torch.cat(
        [torch.column_stack([linear.weight.grad, linear.bias.grad]).flatten() for linear in model[::2]]
    )
    assert gradients.any()
    assert loss.number == pytest.approx(expected.item(), rel=1e-12)
    assert [parameter.gradient for parameter in scalar.parameters] == pytest.approx(
        gradients.tolist(), abs=1e-12
    )


def test_both_engines_train_the_same_network(recipe, make_examples, train):
    splits = [make_examples(2, rows=80, seed=seed) for seed in range(2)]
    scalar, stacked = (
        train(splits, recipe("scalar", epochs=40, engine=engine), 2) for engine in ("scalar", "torch")
    )
    for split, first, second in zip(splits, scalar, stacked, strict=True):
        expected = second.predict_proba(split.inputs)
        assert first.predict_proba(split.inputs) == pytest.approx(expected, abs=1e-4)
        assert first.curves["train_loss"][-1] == pytest.approx(second.curves["train_loss"][-1], rel=1e-4)
