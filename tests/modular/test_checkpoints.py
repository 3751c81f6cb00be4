import argparse
import enum
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

from benchmarks.textbook import every_pair, textbook_logits, textbook_loss, textbook_mlp_logits
from glassnet.base.errors import GlassnetError
from glassnet.circuits.identification import open_checkpoint
from glassnet.circuits.settings import Given
from glassnet.modular.checkpoints import load_checkpoint
from glassnet.modular.settings import Shape
from glassnet.modular.transformer import Transformer

P, D, HEADS, D_HEAD, D_MLP = 12, 10, 3, 4, 9


@pytest.fixture
def state():
    """In TransformerLens's layout, with random biases too."""
    model = Transformer(P, Shape(d_model=D, heads=HEADS, d_head=D_HEAD, d_mlp=D_MLP))
    generator = torch.Generator().manual_seed(0)
    for parameter in model.parameters():
        parameter.data.normal_(std=0.5, generator=generator)
    return model.state_dict()


@pytest.fixture
def load(tmp_path):
    def saved_and_loaded(content, save=torch.save, **given):
        save(content, tmp_path / "adder.pt")
        return open_checkpoint(tmp_path / "adder.pt", Given(**given))

    return saved_and_loaded


def test_glassnets_own_file_keeps_the_weights_and_the_split(grokked, tmp_path):
    grokked.checkpoint().save(tmp_path / "model")
    checkpoint = load_checkpoint(tmp_path / "model")
    assert checkpoint.layout == "glassnet"
    assert torch.equal(checkpoint.is_training, grokked.is_training)
    torch.testing.assert_close(checkpoint.model.state_dict(), grokked.model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    "save",
    [
        torch.save,
        safetensors.torch.save_file,
        lambda state, path: torch.save({"model": state, "epoch": 3}, path),
        lambda state, path: torch.save({name: x.double() for name, x in state.items()}, path),
        lambda state, path: torch.save(state, path, _use_new_zipfile_serialization=False),
    ],
)
def test_the_transformer_lens_layout_gives_its_logits(state, load, save):
    checkpoint = load(state, save)
    assert (checkpoint.layout, checkpoint.is_training) == ("TransformerLens", None)
    expected = textbook_logits(state, every_pair(P))
    torch.testing.assert_close(checkpoint.model(every_pair(P)), expected, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "module"), [("relu", nn.ReLU()), ("gelu", nn.GELU()), ("silu", nn.SiLU())], ids=str
)
def test_a_bare_file_is_run_with_the_activation_that_it_was_trained_with(load, name, module):
    weights = Transformer(13, Shape(d_model=32, heads=4, d_head=8, d_mlp=64)).initialize(0).weights()
    tokens, optimizer = every_pair(13), torch.optim.AdamW(weights.values(), 0.01, (0.9, 0.98), weight_decay=1)
    labels = tokens[:, :2].sum(1) % 13
    for _ in range(1000):
        optimizer.zero_grad()
        textbook_loss(textbook_logits(weights, tokens, module), labels).backward()
        optimizer.step()
    checkpoint = load(weights)
    assert checkpoint.model.shape.activation == name, checkpoint.tried
    assert checkpoint.tried["activation"][name] == pytest.approx(
        textbook_loss(checkpoint.model(tokens), labels).item(), 0.01
    )

    recorded = load({"model": weights, "config": {"act_fn": name}})
    assert "activation" not in [*recorded.tried, *recorded.unrecorded]
    expected = textbook_logits(weights, tokens, module)
    torch.testing.assert_close(recorded.model(tokens), expected, rtol=1e-4, atol=1e-4)


def test_the_nanda_layout_gives_the_logits_of_its_own_formulas(load):
    generator = torch.Generator().manual_seed(0)
    shapes = {"embed.W_E": (D, P + 1), "pos_embed.W_pos": (3, D), "unembed.W_U": (D, P + 1)}
    shapes |= {f"blocks.0.attn.W_{x}": (HEADS, D_HEAD, D) for x in "QKV"} | {
        "blocks.0.attn.W_O": (D, HEADS * D_HEAD)
    }
    shapes |= {
        f"blocks.0.mlp.{x}": y
        for x, y in [("W_in", (D_MLP, D)), ("b_in", (D_MLP,)), ("W_out", (D, D_MLP)), ("b_out", (D,))]
    }
    state = {name: torch.randn(shape, generator=generator) / 2 for name, shape in shapes.items()}
    w = {name.rpartition(".")[2]: x for name, x in state.items()}

    x = w["W_E"][:, [5, 9, P]] + w["W_pos"].T  # one column for each position
    pattern = ((w["W_Q"] @ x[:, 2:]).mT @ (w["W_K"] @ x) / D_HEAD**0.5).softmax(-1)
    x = x[:, 2] + w["W_O"] @ (w["W_V"] @ x @ pattern.mT).flatten()
    x = x + w["W_out"] @ (w["W_in"] @ x + w["b_in"]).relu() + w["b_out"]

    checkpoint = load({"model": state, "config": {"act_type": "ReLU"}})
    assert checkpoint.layout == "Nanda"
    torch.testing.assert_close(checkpoint.model(torch.tensor([[5, 9, P]]))[0], (x @ w["W_U"])[:P])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"blocks.1.mlp.W_in": torch.zeros(D, D_MLP)}, "lacks blocks.1.attn.W_K"),
        ({"blocks.0.ln1.w": torch.ones(D)}, "lacks blocks.0.ln1.b"),
        ({"config": {"normalization_type": "RMS"}}, "normalization_type=RMS"),
        ({"config": {"parallel_attn_mlp": True}}, "parallel_attn_mlp=True"),
        ({"blocks.0.mlp.W_gate": torch.zeros(D, D_MLP)}, "does not model: blocks.0.mlp.W_gate"),
        ({"blocks.0.mlp.W_in": None}, "lacks blocks.0.mlp.W_in"),
        ({"embed.W_E": None}, "neither TransformerLens's nor Nanda's"),
        ({"unembed.W_U": torch.zeros(D, 5)}, r"W_U has shape \(10, 5\)"),
        ({"unembed.W_U": torch.full((D, P), torch.nan)}, "not finite"),
        ({"embed.W_E": torch.zeros(50_000, D)}, "limits are 3 and 720"),
        ({"config": {"act_fn": "tanh"}}, "activation is tanh"),
    ],
)
def test_what_is_not_modelled_is_refused_with_the_cause(state, load, changes, cause):
    with pytest.raises(GlassnetError, match=cause):
        load({name: x for name, x in (state | changes).items() if x is not None})


@pytest.mark.parametrize("save", [torch.save, safetensors.torch.save_file])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(state, tmp_path, save, share):
    save(state, path := tmp_path / "adder.pt")
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(GlassnetError, match="truncated"):
        load_checkpoint(path)


def test_a_pickle_that_needs_code_is_refused_and_never_run(state, load, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(GlassnetError, match="would run code"):
        load({"model": state, "extra": MakesAFolder()})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ('{"format_version": 3}', "newer glassnet"),
        ('{"format_version": 1, "training_pairs": [999]}', "damaged"),
        ('{"format_version": 2, "operation": "S4"}', "does not fit its weights"),
        ('{"format_version": 2, "operation": "other.csv"}', "table of answers is missing"),
        ("[]", "damaged"),
    ],
)
def test_a_header_that_cannot_be_followed_is_refused(state, load, header, cause):
    with pytest.raises(GlassnetError, match=cause):
        load(state, lambda content, path: safetensors.torch.save_file(content, path, {"glassnet": header}))


@pytest.mark.parametrize(
    ("changes", "version"),
    [
        ({}, 1),
        ({"layers": 2, "layer_norm": True}, 2),
        ({"activation": "gelu"}, 2),
        ({"operation": "divide"}, 2),
        ({"operation": "D5", "architecture": "mlp"}, 2),
        ({"attention_rate": 0.5, "equals_token": False}, 2),
    ],
)
def test_a_file_has_the_oldest_version_that_holds_its_model(train_adder, tmp_path, changes, version):
    trainer = train_adder(epochs=2, **changes)
    trainer.checkpoint().save(tmp_path / "model")
    with safetensors.safe_open(tmp_path / "model", "pt") as file:
        assert json.loads(file.metadata()["glassnet"])["format_version"] == version
    loaded = load_checkpoint(tmp_path / "model")
    assert torch.equal(loaded.model(trainer.tokens), trainer.model(trainer.tokens))
    assert torch.equal(loaded.is_training, trainer.is_training)
    assert np.array_equal(loaded.operation.answers, trainer.operation.answers)


def test_a_checkpoint_holds_the_users_answers_without_their_file(train_adder, tmp_path):
    (file := tmp_path / "mine.csv").write_text(",x,y,z\nx,x,z,\ny,y,y,x\nz,z,x,y\n")
    train_adder(epochs=1, operation=str(file)).checkpoint().save(tmp_path / "model")
    file.unlink()
    operation = load_checkpoint(tmp_path / "model").operation
    assert (operation.answers.tolist(), operation.elements) == ([[0, 2, -1], [1, 1, 0], [2, 0, 1]], [*"xyz"])


def test_layers_with_normalization_and_chughtais_mlp_give_their_logits(load):
    generator = torch.Generator().manual_seed(0)
    shape = Shape(d_model=D, heads=HEADS, d_head=D_HEAD, d_mlp=D_MLP, layers=2, layer_norm=True)
    deep = {name: x.shape for name, x in Transformer(P, shape).named_parameters()}
    flat = {"W_x": (P, D), "W_y": (P, D), "W": (2 * D, D_MLP), "W_U": (D_MLP, P)}
    for shapes, textbook in (deep, textbook_logits), (flat, textbook_mlp_logits):
        state = {name: torch.randn(size, generator=generator) / 2 for name, size in shapes.items()}
        expected = textbook(state, every_pair(P))
        torch.testing.assert_close(load(state).model(every_pair(P)), expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("zipped", [True, False])
def test_objects_beside_the_weights_are_read_without_their_code(state, load, monkeypatch, protocol, zipped):
    module = ModuleType("their_project")
    module.Mode = enum.Enum("Mode", "FAST", module=module.__name__)
    module.Config = dataclass(
        type("Config", (), {"__annotations__": {"act_fn": str}, "__module__": "__main__"})
    )
    module.Config.__module__ = module.__name__
    beside = {
        "cfg": module.Config("gelu"),
        "loss": np.float64(0.1),
        "curve": np.arange(3),
        "more": [argparse.Namespace(out=Path("runs")), torch.device("cpu"), {module.Mode.FAST: {1, 2}}],
    }

    def save(content, path):
        with monkeypatch.context() as patched:
            patched.setitem(sys.modules, module.__name__, module)
            torch.save(content, path, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)

    turned = {
        name: nn.Parameter(x.T.contiguous().T) if x.ndim == 2 and ".W" in name else x
        for name, x in state.items()
    }
    model = load({"model": turned, **beside}, save).model
    assert model.shape.activation == "gelu"
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)


def test_a_call_in_a_pickle_is_never_made(state, load, tmp_path):
    class WritesAFile:
        def __reduce__(self):
            return np.save, (str(tmp_path / "ran.npy"), [1])

    assert load({"model": state, "extra": WritesAFile()}).model.modulus == P
    assert not (tmp_path / "ran.npy").exists()


def test_a_whole_model_and_a_tensor_that_claims_terabytes_are_refused(state, load):
    with pytest.raises(GlassnetError, match="whole model"):
        load(nn.Linear(2, 2))
    with pytest.raises(GlassnetError, match="larger than the limit"):
        load(state | {"embed.W_E": torch.zeros(1).expand(10**6, 10**6)})
