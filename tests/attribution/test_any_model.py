import copy
import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from glassnet.attribution.engine import attribute
from glassnet.base.errors import GlassnetError
from glassnet.modular.settings import Shape
from glassnet.modular.transformer import Transformer


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, inputs):
        return self.function(inputs)


class Residual(nn.Sequential):
    def forward(self, inputs):
        return super().forward(inputs) + inputs[:, :2] * inputs[:, 2:]


class Squared(nn.ReLU):
    def forward(self, inputs):
        return super().forward(inputs) ** 2


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, inputs):
        self.calls += 1
        return inputs + 0 * torch.rand(())


def altered(model, change):
    change(model)
    return model


UNUSUAL = {
    "subclassed container": lambda m: Residual(*m),
    "subclassed activation": lambda m: nn.Sequential(m[0], Squared(), m[2]),
    "layer normalization": lambda m: nn.Sequential(m[0], nn.LayerNorm(6), *m[1:]),
    "functional call": lambda m: nn.Sequential(m[0], Function(torch.sin), m[2]),
    "input changed in place": lambda m: nn.Sequential(nn.LeakyReLU(0.5, inplace=True), *m),
    "squeezed output": lambda m: nn.Sequential(*m, Function(lambda out: out[:, :1].squeeze())),
    "hook": lambda m: altered(m, lambda m: m[1].register_forward_hook(lambda _, __, out: out**2)),
    "container's pre-hook": lambda m: altered(
        m, lambda m: m.register_forward_pre_hook(lambda _, x: x[0].cos())
    ),
    "replaced forward": lambda m: altered(m, lambda m: setattr(m[1], "forward", torch.cos)),
    "parametrization": lambda m: altered(m, lambda m: nn.utils.parametrizations.weight_norm(m[0])),
}


@pytest.mark.parametrize("kind", UNUSUAL)
def test_anything_unusual_is_called_as_it_is(kind, network, tables, brute_force):
    model, (rows, background) = UNUSUAL[kind](network(4, 6, 2)), tables(3, 7, 4)
    values, interactions = brute_force(model, rows, background)
    result = attribute(model, torch.from_numpy(rows), torch.from_numpy(background), interactions=True)
    assert "calling the model" in result.method
    np.testing.assert_allclose(result.values, values, atol=1e-5 * np.abs(values).max())
    np.testing.assert_allclose(result.interactions, interactions, atol=1e-5 * np.abs(values).max())
    np.testing.assert_equal((rows, background), tables(3, 7, 4))


def test_a_global_hook_is_heeded(network, tables, brute_force):
    problem = network(4, 6, 2), *tables(3, 7, 4)
    with nn.modules.module.register_module_forward_hook(lambda _, __, out: out.tanh()):
        np.testing.assert_allclose(attribute(*problem).values, brute_force(*problem)[0], atol=1e-6)


def test_a_reused_activation_and_layer_count_each_time(tables, brute_force):
    layer, activation = nn.Linear(4, 4), nn.Tanh()
    problem = nn.Sequential(layer, activation, layer, activation, nn.Linear(4, 1)), *tables(3, 7, 4)
    np.testing.assert_allclose(attribute(*problem).values, brute_force(*problem)[0], atol=1e-6)


def test_a_product_without_parameters_is_split_evenly():
    result = attribute(Function(lambda x: x.prod(dim=1)), [2, 3, 5], [[0, 0, 0]])
    np.testing.assert_allclose(result.values, [[[10], [10], [10]]])


@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_tokens_stay_integers(method):
    worth = nn.Embedding.from_pretrained(torch.tensor([[0.0], [1.0], [10.0]]))
    model = nn.Sequential(worth, Function(lambda x: x.sum(dim=1)))
    result = attribute(model, [[2, 1]], [[0, 0], [1, 0]], method=method)
    np.testing.assert_allclose(result.values[..., 0], [[9.5, 1]])


def by_definition(model, row, background):
    """The mean gain over every order, with the cells handed to the model in their own type."""

    def worth(present):
        mixed = background.clone()
        mixed[:, list(present)] = row[list(present)]
        return model(mixed).detach().double().reshape(len(mixed), -1).mean(0)

    orders = list(permutations(range(len(row))))
    gains = [[worth(x[: x.index(i) + 1]) - worth(x[: x.index(i)]) for i in range(len(row))] for x in orders]
    return np.mean(gains, axis=0)


def one_hot_model():
    return nn.Sequential(Function(lambda x: nn.functional.one_hot(x, 8).flatten(1).float()), nn.Linear(24, 2))


def filling_model():
    return nn.Sequential(Function(lambda x: x.nan_to_num(-3, 5)), nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))


TOKENS = np.column_stack([np.random.default_rng(0).integers(7, size=(80, 2)), np.full(80, 7)])
GAPS = np.where(TOKENS == 1, np.nan, np.where(TOKENS == 2, np.inf, TOKENS)).astype(np.float32)
AS_GIVEN = {
    "embedding bag": (lambda: nn.Sequential(nn.EmbeddingBag(8, 3), nn.Tanh()), TOKENS),
    "one-hot": (one_hot_model, TOKENS),
    "adder": (lambda: Transformer(7, Shape(d_model=8, heads=2, d_head=4, d_mlp=8)).initialize(0), TOKENS),
    "flags": (lambda: Function(lambda x: x[:, 0] & ~x[:, 1]), TOKENS > 3),
    "bytes": (lambda: Function(lambda x: x[:, 0] >> 1 ^ x[:, 1]), TOKENS.astype(np.uint8)),
    "long codes": (lambda: Function(lambda x: x[:, 0] % 2 * (x[:, 1] % 3)), TOKENS + 2**60),
    "missing and infinite cells": (filling_model, GAPS),
    "float64 before float32 weights": (
        lambda: nn.Sequential(Function(lambda x: (x - 1e9).float()), nn.Linear(3, 1)),
        TOKENS + 1e9,
    ),
}


@pytest.mark.parametrize("options", [{}, {"method": "sampled", "permutations": 64}], ids=["exact", "sampled"])
@pytest.mark.parametrize("kind", AS_GIVEN)
def test_the_model_gets_its_inputs_as_they_were_given(kind, options):
    model, table = AS_GIVEN[kind][0](), AS_GIVEN[kind][1]
    result = attribute(model, table[:4], table, **options)
    expected = [by_definition(model, row, torch.from_numpy(table)) for row in torch.from_numpy(table[:4])]
    assert (np.abs(result.values - expected) <= 1e-5 + 5 * result.standard_errors).all()


def test_pandas_nullable_columns_are_integers_or_have_gaps():
    for model, table in (
        (one_hot_model(), TOKENS),
        (filling_model(), np.nan_to_num(GAPS, nan=np.nan, posinf=2)),
    ):
        frame = pd.DataFrame(table).astype("Int64")
        np.testing.assert_allclose(
            attribute(model, frame[:4], frame).values, attribute(model, table[:4], table).values
        )


def test_integers_become_floats_for_a_model_that_needs_them(network, brute_force):
    problem = network(3, 4, 1), TOKENS[:2], TOKENS
    np.testing.assert_allclose(attribute(*problem).values, brute_force(*problem)[0], atol=1e-5)


@pytest.mark.parametrize("extra", [nn.Identity, Counting])
@pytest.mark.parametrize("method", ["exact", "sampled"])
def test_the_model_is_explained_in_evaluation_mode_and_handed_back(extra, method, tables):
    model = nn.Sequential(
        nn.Linear(4, 6), nn.BatchNorm1d(6), nn.ReLU(), nn.Dropout(), extra(), nn.Linear(6, 1)
    )
    rows, background = tables(3, 7, 4)
    model(torch.from_numpy(background)).sum().backward()
    model[2].eval()
    before, generator = copy.deepcopy(model), torch.get_rng_state()
    gradients = [parameter.grad.clone() for parameter in model.parameters()]

    result = attribute(model, rows, background, method=method)

    assert torch.equal(torch.get_rng_state(), generator)
    assert [part.training for part in model.modules()] == [part.training for part in before.modules()]
    assert not model[2].inplace
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(
        [parameter.grad for parameter in model.parameters()], gradients, rtol=0, atol=0
    )
    predictions = before.eval()(torch.from_numpy(rows)).detach()
    np.testing.assert_allclose(result.values.sum(axis=1) + result.base_values, predictions, atol=1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": Function(lambda x: nn.functional.dropout(x))}, "random"),
        ({"model": nn.BatchNorm1d(3, track_running_stats=False)}, "depends on the other rows"),
        ({"model": Function(lambda x: (x, x))}, "returns a tuple"),
        ({"model": Function(torch.sum)}, "row by row"),
        ({"model": Function(torch.log)}, "NaN or infinite"),
        ({"model": nn.Linear(5, 1)}, "rows of 3 columns"),
        ({"rows": [[1, np.nan, 2]]}, "NaN or infinite"),
        ({"rows": [["a", "b", "c"]]}, "numbers only"),
        ({"rows": np.ones((2, 4))}, "same columns"),
        ({"rows": np.ones((2, 3, 3))}, "flatten"),
        ({"background": np.ones((0, 3))}, "empty"),
        ({"players": [[0, 1], [1, 2]]}, "exactly once"),
        ({"players": [[0], [2]]}, "exactly once"),
        ({"method": "exakt"}, 'did you mean "exact"'),
        ({"budget": 0}, "positive"),
    ],
)
def test_faults_are_named(changes, cause, tables):
    rows, background = tables(4, 7, 3)
    with pytest.raises(GlassnetError, match=cause):
        attribute(**{"model": nn.Linear(3, 1), "rows": rows, "background": background} | changes)


def test_a_small_problem_loads_neither_shap_nor_numba():
    script = """
import sys, torch
from glassnet.attribution.engine import attribute
attribute(torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.ReLU()), [1, 2], [[0, 0]])
sys.exit(bool({"shap", "numba"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("method", ["exact", "sampled"])
@pytest.mark.parametrize("normalized", [False, True])
def test_a_model_on_cuda_gives_the_same_values(method, normalized, network, tables):
    end = [nn.LayerNorm(3)] * normalized
    model, (rows, background) = network(6, 8, 3, end=end), tables(3, 700, 6)
    on_cpu = attribute(model, rows, background, method="exact")
    on_cuda = attribute(model.cuda(), rows, background, method=method)
    assert (np.abs(on_cuda.values - on_cpu.values) <= 1e-5 + 5 * on_cuda.standard_errors).all()
