import os
import subprocess
import sys

import pytest

from glassnet.base.errors import GlassnetError
from glassnet.modular.history import History, snapshot_epochs


def test_a_run_stops_once_it_has_grokked_and_settled(grokked):
    assert grokked.history.test_accuracy[-1] == 1
    assert grokked.history.grokked_at < grokked.epoch < grokked.recipe.training.epochs


def test_a_run_that_does_not_grok_ends_at_its_limit_and_says_so(train_adder):
    history = train_adder(epochs=130, train_fraction=0.2).history
    assert history.epoch == [0, 50, 100, 130]
    assert history.outcome.startswith("did not grok")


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
