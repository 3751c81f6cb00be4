"""Every activation against TransformerLens's own.

Its outputs are kept in a file, as it is slow to install. Run this file as a program, with the extra "bench",
to write that file anew.
"""

from functools import partial
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

import glassnet

RECORDED = Path(__file__).with_name("transformer_lens.safetensors")
TOKENS = torch.tensor([[0, 4, 5], [3, 3, 5], [2, 1, 5]])
CONFIGS = {
    "plain": {"n_layers": 1, "act_fn": "relu", "normalization_type": None},
    "deep": {"n_layers": 2, "act_fn": "gelu", "normalization_type": "LN"},
    "folded": {"n_layers": 1, "act_fn": "silu", "normalization_type": "LNPre"},
}


def swap(value, position, hook):
    value[:, position] = value[:, position].roll(1 + hook.layer(), 0)


HOOKS = [
    (lambda name: name.endswith("hook_z"), partial(swap, position=1)),
    ("blocks.0.mlp.hook_post", partial(swap, position=2)),
    ("blocks.0.attn.hook_pattern", lambda value, hook: value.square()),
]


def record(config):
    from transformer_lens import HookedTransformer, HookedTransformerConfig

    sizes = {"n_ctx": 3, "d_vocab": 6, "d_vocab_out": 5, "d_model": 4, "n_heads": 2, "d_head": 3, "d_mlp": 6}
    model = HookedTransformer(HookedTransformerConfig(device="cpu", **sizes, **config)).requires_grad_(False)
    torch.manual_seed(0)
    for parameter in model.parameters():
        parameter.normal_(std=0.7)
    logits, cache = model.run_with_cache(TOKENS)
    outputs = {"logits": logits, "edited": model.run_with_hooks(TOKENS, fwd_hooks=HOOKS)}
    return {"weights": model.state_dict(), "cache": dict(cache), "outputs": outputs}


@pytest.mark.parametrize("case", CONFIGS)
def test_names_shapes_and_values_are_transformer_lenss(case, tmp_path):
    theirs = {"weights": {}, "cache": {}, "outputs": {}}
    for key, tensor in load_file(RECORDED).items():
        own, part, name = key.split("/")
        if own == case:
            theirs[part][name] = tensor
    torch.save({"model": theirs["weights"], "config": CONFIGS[case]}, tmp_path / "model.pt")
    model = glassnet.load_checkpoint(tmp_path / "model.pt")
    logits, cache = model.run_with_cache(TOKENS)
    torch.testing.assert_close(dict(cache), theirs["cache"])
    torch.testing.assert_close(logits, theirs["outputs"]["logits"][:, -1])
    torch.testing.assert_close(model.run_with_hooks(TOKENS, HOOKS), theirs["outputs"]["edited"][:, -1])


if __name__ == "__main__":
    tensors = {
        f"{case}/{part}/{name}": tensor.clone().contiguous()
        for case, config in CONFIGS.items()
        for part, own in record(config).items()
        for name, tensor in own.items()
    }
    save_file(tensors, RECORDED)
