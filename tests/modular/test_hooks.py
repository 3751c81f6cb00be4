import pytest
import torch

from benchmarks.textbook import every_pair, textbook_logits
from glassnet.base.errors import GlassnetError
from glassnet.modular.settings import Shape
from glassnet.modular.transformer import Transformer

TOKENS = every_pair(7)


@pytest.fixture
def model():
    return Transformer(7, Shape(d_model=8, heads=2, d_head=3, d_mlp=5, layers=2)).initialize(0)


def without(model, name, part=slice(None)):
    weights = {key: x.detach().clone() for key, x in model.weights().items()}
    weights[name][part] = 0
    return textbook_logits(weights, TOKENS)


@pytest.mark.parametrize("block", [0, 1])
def test_zeroing_a_head_by_name_equals_zeroing_its_weights(model, block):
    def edit(z, hook):
        assert hook.name == f"blocks.{block}.attn.hook_z"
        z[:, :, 1] = 0

    edited = model.run_with_hooks(TOKENS, fwd_hooks=[(f"blocks.{block}.attn.hook_z", edit)])
    torch.testing.assert_close(edited, without(model, f"blocks.{block}.attn.W_O", 1))
    torch.testing.assert_close(model(TOKENS), textbook_logits(model.weights(), TOKENS))


def test_an_ordinary_torch_hook_on_a_submodule_fires(model):
    model.blocks[0].mlp.register_forward_hook(lambda _module, _inputs, output: 0 * output)
    torch.testing.assert_close(model(TOKENS), without(model, "blocks.0.mlp.W_out"))


def test_a_replaced_activation_is_used_and_not_computed(model):
    replace = {"blocks.1.hook_mlp_out": lambda cache: 0 * cache["blocks.1.hook_resid_mid"]}
    logits, cache = model.run_with_cache(TOKENS, replace=replace)
    torch.testing.assert_close(logits, without(model, "blocks.1.mlp.W_out"))
    assert "blocks.0.mlp.hook_post" in cache and "blocks.1.mlp.hook_post" not in cache
    assert model.run_with_cache(TOKENS)[1].keys() == model.hook_points.keys()


def test_a_mistyped_name_is_refused_and_leaves_no_hook_behind(model):
    wrong, cure = "blocks.0.mlp.hook_pos", 'did you mean "blocks.0.mlp.hook_post"'
    with pytest.raises(GlassnetError, match=cure):
        model.run_with_hooks(TOKENS, [("hook_embed", lambda x, _: 0 * x), (wrong, print)])
    with pytest.raises(GlassnetError, match=cure):
        model.run_with_cache(TOKENS, replace={"hook_embed": print, wrong: print})
    with pytest.raises(GlassnetError, match=cure):
        model.run_with_cache(TOKENS)[1][wrong]
    torch.testing.assert_close(model(TOKENS), textbook_logits(model.weights(), TOKENS))
