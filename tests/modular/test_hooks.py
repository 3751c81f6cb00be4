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


def test_a_cache_takes_short_names_and_a_filter(model):
    _, cache = model.run_with_cache(TOKENS)
    assert cache["post", 1] is cache["post", -1, "mlp"] is cache["blocks.1.mlp.hook_post"]
    assert cache["embed"] is cache["hook_embed"] and not cache["embed"].requires_grad
    with pytest.raises(GlassnetError, match="no activation"):
        cache["pattern"]  # of which layer?
    assert [*model.run_with_cache(TOKENS, lambda name: name.endswith("_z"))[1]] == [
        f"blocks.{layer}.attn.hook_z" for layer in (0, 1)
    ]
    with pytest.raises(GlassnetError, match="no activation is chosen"):
        model.run_with_hooks(TOKENS, [(lambda name: name.endswith("hook_zz"), print)])


def test_tokens_may_be_a_list_and_lack_the_equals_sign(model):
    torch.testing.assert_close(model([[0, 0], [0, 1]]), model(TOKENS[:2]))
    torch.testing.assert_close(model([0, 1, 7]), model(TOKENS[1:2]))
    for wrong, message in ([[0, 8]], "from 0 to 6"), ([[0.0, 1.0]], "whole numbers"), ([[1]], r"\(1, 1\)"):
        with pytest.raises(GlassnetError, match=message):
            model(wrong)
