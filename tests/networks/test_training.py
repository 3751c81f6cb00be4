import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from torch import nn

from glassnet.base import storage
from glassnet.base.errors import GlassnetError
from glassnet.networks.models import MODULES, Examples, TrainedNetwork

EVERYTHING = {
    "hidden": [8, 4],
    "activation": "tanh",
    "epochs": 40,
    "batch_size": 20,
    "dropout": 0.1,
    "noise": 0.1,
    "restarts": 3,
    "early_stopping": True,
    "patience": 3,
}


def flat(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach()


def test_a_model_does_not_depend_on_the_others_in_its_batch(recipe, make_examples, train):
    splits = [make_examples(columns=columns, seed=columns) for columns in (6, 3, 4)]
    network = recipe("default", **EVERYTHING)
    together = train(splits, network)
    assert len({trained.curves["epoch"][-1] for trained in together}) > 1
    for seed, split in enumerate(splits):
        [alone] = train([split], network, seeds=[seed])
        torch.testing.assert_close(flat(alone.module), flat(together[seed].module), atol=1e-4, rtol=1e-4)
        assert alone.curves["validation_loss"] == pytest.approx(
            together[seed].curves["validation_loss"], rel=1e-3
        )


def test_the_seed_alone_decides_the_bytes(recipe, make_examples, train):
    network, state = recipe("default", **EVERYTHING), torch.get_rng_state()
    first, again, other = (train([make_examples()], network, seeds=[seed])[0].module for seed in (1, 1, 2))
    assert torch.equal(flat(first), flat(again))
    assert not torch.equal(flat(first), flat(other))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("changes", [{}, {"batch_norm": True, "optimizer": "sgd"}], ids=str)
def test_cuda_gives_the_models_of_the_cpu(recipe, make_examples, train, classes, changes):
    splits = [make_examples(classes, columns=columns) for columns in (3, 4)]
    network = recipe("default", **EVERYTHING | changes)
    on_cpu, on_cuda = (
        train(splits, network, classes),
        train(splits, network, classes, device=torch.device("cuda")),
    )
    for first, second in zip(on_cpu, on_cuda, strict=True):
        torch.testing.assert_close(flat(first.module), flat(second.module), atol=1e-3, rtol=1e-3)


def test_restarts_never_end_worse_and_sometimes_better(recipe, make_examples, train):
    splits = [make_examples()] * 10
    one, four = (
        np.array(
            [
                trained.curves["train_loss"][-1]
                for trained in train(splits, recipe(hidden=[1], restarts=count))
            ]
        )
        for count in (1, 4)
    )
    assert (four <= one * 1.0001).all()
    assert (four < one * 0.9).any()


@pytest.mark.parametrize(
    ("name", "changes"), [("plain", {"epochs": 1000}), ("default", EVERYTHING), ("scalar", {"epochs": 20})]
)
def test_progress_shows_the_first_models_curves(recipe, make_examples, train, name, changes):
    network, seen = recipe(name, **changes), []
    splits = [make_examples(2, seed=seed) for seed in range(2)]
    first, _ = train(splits, network, 2, on_progress=lambda curves: seen.append(deepcopy(curves)))
    assert 1 < len(seen) <= 100
    assert [len(curves["epoch"]) for curves in seen] == [*range(1, len(seen) + 1)]
    assert seen[-1] == first.curves


@pytest.mark.parametrize("activation", MODULES)
@pytest.mark.parametrize("hidden", [[], [5, 3]])
def test_a_model_is_plain_and_survives_storage(recipe, make_examples, train, tmp_path, activation, hidden):
    split = make_examples(3)
    network = recipe(hidden=hidden, activation=activation, batch_norm=True, dropout=0.2, epochs=3)
    (trained,) = train([split], network, 3)
    names = [type(module).__name__ for module in trained.module]
    assert names == ["Linear", MODULES[activation]] * len(hidden) + ["Linear"]
    assert not trained.module.training
    storage.save(tmp_path / "model", trained)
    loaded = storage.load(tmp_path / "model", TrainedNetwork)
    assert np.array_equal(loaded.predict_proba(split.inputs), trained.predict_proba(split.inputs))


def test_settings_and_weights_load_without_torch():
    code = "import sys, glassnet.networks.models; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "sgd", "learning_rate": 50, "activation": "leaky_relu"},
        {"learning_rate": 1e4, "epochs": 20},
    ],
    ids=["to infinity", "to a large number"],
)
def test_divergence_names_its_cause_and_cure(recipe, make_examples, train, changes, early_stopping):
    with pytest.raises(GlassnetError, match=r"diverged.*learning_rate=0\.01"):
        train([make_examples()], recipe("default", early_stopping=early_stopping, **changes))


@pytest.mark.parametrize(
    "changes", [{}, {"early_stopping": True, "validation_fraction": 0.9, "batch_norm": True}]
)
def test_three_rows_with_a_constant_target_train(recipe, make_examples, train, changes):
    split = Examples(make_examples(rows=3).inputs, np.full(3, 7.0))
    [trained] = train([split], recipe("default", **changes))
    assert trained.predict(split.inputs) == pytest.approx(7, abs=0.5)


def test_rows_that_cannot_be_trained_on_are_refused(recipe, make_examples, train):
    with pytest.raises(GlassnetError, match="too few"):
        train([make_examples(rows=2)], recipe())
    with pytest.raises(GlassnetError, match="infinite"):
        train([Examples(np.full((5, 2), np.inf, np.float32), np.arange(5))], recipe())
    with pytest.raises(GlassnetError, match="batch_size"):
        train([make_examples(rows=100_000)], recipe(hidden=[4096]))
    with pytest.raises(GlassnetError, match="two classes"):
        train([make_examples(3)], recipe("scalar"), 3)


@pytest.mark.parametrize(
    ("hidden", "depth", "width", "layers"),
    [
        ([4, 2], None, None, [4, 2]),
        ([4, 2], 3, None, [4, 4, 4]),
        ([4, 2], None, 8, [8, 8]),
        ([4, 2], 1, 8, [8]),
        ([4, 2], 0, None, []),
        ([], None, 8, [8]),
    ],
)
def test_depth_and_width_replace_hidden(recipe, hidden, depth, width, layers):
    assert recipe(hidden=hidden, depth=depth, width=width).layers == layers


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("default", {"hidden": [], "depth": 2}, "set width"),
        ("default", {"depth": 3, "width": 4096}, "the limit is"),
        ("default", {"batch_norm": True, "batch_size": 1}, "2 or more"),
        ("scalar", {"optimizer": "adam", "dropout": 0.1}, "dropout=0, optimizer=sgd"),
        ("scalar", {"width": 100}, "at most 64"),
    ],
)
def test_impossible_settings_are_refused(recipe, name, changes, message):
    with pytest.raises(ValidationError, match=message):
        recipe(name, **changes)


@pytest.mark.parametrize(("origin", "unit"), [(1e8, 1), (0, 1e50), (0, 1e-50)])
def test_a_raw_target_that_float32_cannot_hold_is_refused(recipe, make_examples, train, origin, unit):
    split = make_examples()
    with pytest.raises(GlassnetError, match="standardize_target=true"):
        train([Examples(split.inputs, origin + unit * split.targets)], recipe("plain"))
