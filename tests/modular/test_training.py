import os
import subprocess
import sys

import pytest
import torch

from benchmarks.textbook import answers, textbook_logits, textbook_loss
from glassnet.base import storage
from glassnet.base.errors import GlassnetError
from glassnet.modular.history import History, snapshot_epochs
from glassnet.modular.training import Trainer, TrainerState

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
]


def test_training_follows_torchs_adamw_on_the_textbook_model(adder_recipe):
    recipe = adder_recipe(epochs=6, warmup_epochs=3)  # few, as one ReLU that rounds the other way soon tells
    trainer, training = Trainer(recipe), recipe.training
    weights = {name: x.detach().double().requires_grad_() for name, x in trainer.model.weights().items()}
    optimizer = torch.optim.AdamW(
        weights.values(), training.learning_rate, training.betas, weight_decay=training.weight_decay
    )
    warm_up = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 3))
    tokens = trainer.tokens[trainer.is_training]
    for _ in range(6):
        optimizer.zero_grad()
        textbook_loss(textbook_logits(weights, tokens), answers(tokens)).backward()
        optimizer.step()
        warm_up.step()
    list(trainer.run())
    for name, weight in trainer.model.weights().items():
        assert (weight - weights[name]).norm() < 1e-3 * weights[name].norm(), name


def test_a_run_stops_once_it_has_grokked_and_settled(grokked):
    assert grokked.history.test_accuracy[-1] == 1
    assert grokked.history.grokked_at < grokked.epoch < grokked.recipe.training.epochs


def test_a_run_that_does_not_grok_ends_at_its_limit_and_says_so(train_adder):
    history = train_adder(epochs=130, train_fraction=0.2).history
    assert history.epoch == [0, 50, 100, 130]
    assert history.outcome.startswith("did not grok")


@pytest.mark.parametrize("device", DEVICES)
def test_a_restored_run_ends_with_the_same_weights(adder_recipe, train_adder, tmp_path, device):
    changes = {"epochs": 150, "device": device}
    first = Trainer(adder_recipe(**changes))
    next(history for history in first.run() if history.epoch[-1] == 50)
    storage.save(tmp_path / "state", first.state())
    second = Trainer(adder_recipe(**changes))
    second.restore(storage.load(tmp_path / "state", TrainerState))
    list(second.run())
    whole = train_adder(**changes)
    assert second.history == whole.history
    assert all(map(torch.equal, second.weights, whole.weights, strict=True))


def test_divergence_names_the_learning_rate(train_adder):
    with pytest.raises(GlassnetError, match=r"diverged.*learning_rate"):
        train_adder(learning_rate=1e6, epochs=100)


def test_settling_needs_every_test_pair_and_a_still_norm():
    def settled(accuracies, norms):
        return History([0, 100, 200], test_accuracy=accuracies, weight_norm=norms).has_settled(
            epochs=100, tolerance=0.01
        )

    assert settled([0, 1, 1], [9, 5, 5.04])
    assert not settled([0, 1, 1], [9, 5, 5.06])
    assert not settled([0, 0.999, 1], [5, 5, 5])


@pytest.mark.parametrize("size", [10_000, 920_000, 40_000_000, 200_000_000])
def test_snapshots_before_the_last_stay_within_100_megabytes(adder_recipe, size):
    epochs = snapshot_epochs(adder_recipe(epochs=50_000).training, bytes_each=size)
    assert not epochs or (len(epochs) + 1) * size < 100e6
    assert (0 in epochs) == (size < 50e6)


def test_the_run_that_compiles_the_kernels_gives_the_bytes_of_later_runs(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    program = "import sys, glassnet; glassnet.train_modular(epochs=5, device='cpu').save(sys.argv[1])"
    for name in "first", "second":
        subprocess.run([sys.executable, "-c", program, tmp_path / name], env=environment, check=True)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
