"""Training, loading and inspecting models from Python."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch

import glassnet
from glassnet.base.errors import GlassnetError
from glassnet.base.files import read_json
from glassnet.base.workspace import SHIPPED

TINY = {"preset": "small", "modulus": 7, "epochs": 10, "evaluate_every": 5, "device": "cpu"}
pytestmark = pytest.mark.xdist_group("laboratory")


@pytest.fixture(scope="module")
def run():
    return glassnet.train_modular(preset="small", seed=3, device="cpu", random_draws=3)


def test_progress_has_each_frequencys_share_as_numpy_finds_it_in_a_snapshot(run):
    epoch = run.snapshots[2]
    row, model = run.progress.set_index("epoch").loc[epoch], run.model_at(epoch)
    energy = (abs(np.fft.rfft(model.W_L.detach().numpy())[:, 1:]) ** 2).sum(0)
    np.testing.assert_allclose(row[[f"frequency {k}" for k in range(1, 15)]], energy / energy.sum(), 1e-4)
    own = model.checkpoint
    loss = torch.nn.functional.cross_entropy(
        model(own.tokens)[~own.is_training], own.labels[~own.is_training]
    )
    assert row["test_loss"] == pytest.approx(loss.item(), rel=1e-4)
    first, last = run.progress.iloc[0], run.progress.iloc[-1]
    assert first[run.key].sum() < 0.6 < 0.9 < last[run.key].sum()
    assert last["restricted_loss"] < 0.01 < 1 < last["excluded_loss"]
    with pytest.raises(GlassnetError, match="nearest are at 0 and 50"):
        run.model_at(7)


def test_a_run_without_a_circuit_still_has_progress_and_shows_itself():
    run = glassnet.train_modular(**TINY | {"operation": "S3", "architecture": "mlp"})
    assert run.key == [] and {"sign", "standard", "gini_W_L"} <= {*run.progress}
    assert "Did not grok" in run._repr_html_() and "data:image/png" in run._repr_html_()


def test_inspecting_a_run_includes_its_training_and_leaves_no_files(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with float64_by_default(), torch.inference_mode():
        found = glassnet.inspect(run, autoencoder=True, autoencoder_steps=50, autoencoder_features=32)
    assert not [*tmp_path.iterdir()]
    assert [f"frequency {k}" for k in found.dissection.key] == run.key
    assert (found.summary["grokked_at"], found.summary["regime"]) == (run.grokked_at, run.regime)
    assert found.progress.measures["restricted_loss"] == pytest.approx([*run.progress["restricted_loss"]])
    assert all(x in found._repr_html_() for x in ("Linear probes", "Causal scrubbing", "sparse autoencoder"))
    found.save("out")
    assert read_json(tmp_path / "out/summary.json") == found.summary


def test_inspect_sees_edited_weights_and_refuses_what_it_cannot_see(run):
    model = run.model_at(run.snapshots[-1])
    with model.blocks[0].mlp.register_forward_hook(print), pytest.raises(GlassnetError, match="has hooks"):
        glassnet.inspect(model)
    model.blocks[0].mlp.W_out.data.zero_()
    summary = glassnet.inspect(model).summary
    assert summary["split_known"] and summary["accuracy"] < 0.9
    assert run.model.blocks[0].mlp.W_out.any()
    for other, message in (3, "is a int"), (torch.nn.Linear(2, 2), "neither"), ("none.pt", "no such file"):
        with pytest.raises(GlassnetError, match=message):
            glassnet.inspect(other)


def test_load_checkpoint_takes_bare_weights_and_what_they_do_not_record(run, tmp_path):
    torch.save(run.model.state_dict(), tmp_path / "bare.pt")
    with float64_by_default(), torch.inference_mode():
        model = glassnet.load_checkpoint(str(tmp_path / "bare.pt"))
    tokens = model.checkpoint.tokens
    assert torch.equal(model(tokens), run.model(tokens)) and model.checkpoint.is_training is None
    model(tokens).sum().backward()
    assert glassnet.load_checkpoint(tmp_path / "bare.pt", activation="gelu").shape.activation == "gelu"
    with pytest.raises(GlassnetError, match="activation cannot be 'tanh'"):
        glassnet.load_checkpoint(tmp_path / "bare.pt", activation="tanh")


@pytest.mark.parametrize("given", ["file", "run", "bare"])
def test_start_from_brings_the_weights_the_shape_and_the_split(run, tmp_path, given):
    run.save(tmp_path / "file")
    torch.save(run.model.state_dict(), tmp_path / "bare")
    later = glassnet.train_modular(
        start_from=run if given == "run" else tmp_path / given, epochs=1, preset="fast"
    )
    assert torch.equal(later.model_at(0).embed.W_E, run.model.embed.W_E)
    assert later.recipe.model == run.recipe.model and later.recipe.training.schedule == "cosine"
    if given == "bare":
        assert "may have trained on any of the test pairs" in later.outcome
    else:
        assert torch.equal(later.checkpoint.is_training, run.checkpoint.is_training)
        assert "had trained on none of the test pairs" in later.outcome


def test_start_from_counts_the_test_pairs_that_were_trained_on_and_refuses_another_shape(run):
    later = glassnet.train_modular(start_from=run, epochs=1, train_fraction=0.3)
    assert f"had trained on {int(0.7 * 841) - int(0.3 * 841)} of the test pairs" in later.outcome
    for changes, message in ({"d_mlp": 64}, "d_mlp would be 64, but"), ({"operation": "S4"}, "be 24, but"):
        with pytest.raises(GlassnetError, match=message):
            glassnet.train_modular(start_from=run, **changes)
    with pytest.raises(GlassnetError, match="no such file"):
        glassnet.train_modular(start_from="none.pt")


@contextmanager
def float64_by_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def trained_bytes(activation):
    run = glassnet.train_modular(activation=activation, **TINY)
    return run.checkpoint.to_bytes(), run.progress.to_csv()


@pytest.mark.parametrize("activation", ["relu", "gelu"])
@pytest.mark.parametrize(
    "state",
    [
        torch.no_grad,
        torch.inference_mode,
        float64_by_default,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
    ],
)
def test_the_callers_torch_state_changes_nothing(state, activation):
    with state():
        found = trained_bytes(activation)
    assert found == trained_bytes(activation)


def test_threads_train_side_by_side():
    wanted = ["relu", "gelu", "relu", "silu"]
    with float64_by_default(), ThreadPoolExecutor(4) as pool:
        found = [*pool.map(trained_bytes, wanted)]
    assert found == [*map(trained_bytes, wanted)]


FORKING = """
import multiprocessing, glassnet

def train(seed):
    return glassnet.train_modular(preset="small", epochs=3, seed=seed, device="cpu")

first = train(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    runs = pool.map_async(train, [0, 1]).get(200)
assert abs(runs[0].history - first.history).max().max() < 0.01 and len(runs[1].progress)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_pool_trains_after_its_parent_has_on_several_threads():
    subprocess.run([sys.executable, "-c", FORKING], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)


def test_the_notebook_goes_from_training_to_a_formula_that_beats_the_network(capsys, monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    names = {}
    for cell in read_json(SHIPPED / "docs/grokking.ipynb")["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]).replace('preset="fast"', 'preset="small"'), names)
    network, formula = re.findall(r"100.00% right, loss (.+)", capsys.readouterr().out)
    assert float(formula) < float(network)
    assert names["accuracy"](names["without"](slice(None))) < 0.1
