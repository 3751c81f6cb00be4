"""The transformer, written to be read and to have its parts swapped.

Names and shapes are TransformerLens's. Only the output above the last token is ever read, so until
`show_every_position` the last block has that as its only query, and its `position` axis has length one.
"""

from typing import cast

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from .hooks import HookPoint
from .pair_model import NONLINEARITIES, PairModel, Places, Side, weight
from .settings import Shape

EPSILON = 1e-5  # of layer normalization
Stream = Float[Tensor, "pair position d_model"]


def _bias(*shape: int) -> nn.Parameter:
    """Biases stay at zero in training. They exist because other people's checkpoints use them."""
    return nn.Parameter(torch.zeros(shape), requires_grad=False)


class Embedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_E = weight(modulus + shape.equals_token, shape.d_model)

    def forward(self, tokens: Int[Tensor, "pair position"]) -> Stream:
        return nn.functional.embedding(tokens, self.W_E)


class Positions(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.W_pos = weight(shape.positions, shape.d_model)

    def forward(self, tokens: Int[Tensor, "pair position"]) -> Stream:
        return self.W_pos.repeat(len(tokens), 1, 1)  # a copy, which a hook may edit in place


class LayerNorm(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.w, self.b = nn.Parameter(torch.ones(shape.d_model)), weight(shape.d_model)
        self.hook_scale, self.hook_normalized = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        centred = stream - stream.mean(-1, keepdim=True)
        scale = self.hook_scale((centred.square().mean(-1, keepdim=True) + EPSILON).sqrt())
        return torch.addcmul(self.b, self.hook_normalized(centred / scale), self.w)


def _normalization(shape: Shape) -> nn.Module:
    return LayerNorm(shape) if shape.layer_norm else nn.Identity()


class Attention(nn.Module):
    mask: Tensor

    def __init__(self, shape: Shape, queries: slice) -> None:
        super().__init__()
        heads, d_model, d_head, self.queries = shape.heads, shape.d_model, shape.d_head, queries
        self.rate = shape.attention_rate
        self.W_Q, self.b_Q = weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_K, self.b_K = weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_V, self.b_V = weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_O, self.b_O = weight(heads, d_head, d_model), _bias(d_model)
        self.register_buffer("mask", torch.ones(shape.positions, shape.positions, dtype=torch.bool).tril())
        self.register_buffer(
            "IGNORE", torch.tensor(-torch.inf)
        )  # a strict load into TransformerLens needs it
        self.hook_q, self.hook_k, self.hook_v, self.hook_z = (
            HookPoint(),
            HookPoint(),
            HookPoint(),
            HookPoint(),
        )
        self.hook_attn_scores, self.hook_pattern = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        z = self.hook_z.of(lambda: self._mixed_values(stream))
        return z.flatten(2) @ self.W_O.flatten(0, 1) + self.b_O

    def _scores(self, stream: Stream) -> Float[Tensor, "pair head query key"]:
        q = self.hook_q(torch.einsum("npd,hde->nphe", stream[:, self.queries], self.W_Q) + self.b_Q)
        k = self.hook_k(torch.einsum("npd,hde->nphe", stream, self.W_K) + self.b_K)
        scores = (q[:, :, None] * k[:, None]).sum(-1).movedim(-1, 1) / q.shape[-1] ** 0.5
        return scores.masked_fill(~self.mask[self.queries], -torch.inf)

    def _mixed_values(self, stream: Stream) -> Float[Tensor, "pair query head d_head"]:
        learned = self.hook_attn_scores.of(lambda: self._scores(stream)).softmax(-1)
        pattern = self.hook_pattern(self.rate * learned + (1 - self.rate) * self.mask[self.queries])
        v = self.hook_v(torch.einsum("npd,hde->nphe", stream, self.W_V) + self.b_V)
        return (pattern.movedim(1, -1)[..., None] * v[:, None]).sum(2)


class MLP(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.activation = shape.activation
        self.W_in, self.b_in = weight(shape.d_model, shape.d_mlp), _bias(shape.d_mlp)
        self.W_out, self.b_out = weight(shape.d_mlp, shape.d_model), _bias(shape.d_model)
        self.hook_pre, self.hook_post = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        return self.hook_post.of(lambda: self._neurons(stream)) @ self.W_out + self.b_out

    def _neurons(self, stream: Stream) -> Float[Tensor, "pair position neuron"]:
        return NONLINEARITIES[self.activation](self.hook_pre(stream @ self.W_in + self.b_in))


class Block(nn.Module):
    def __init__(self, shape: Shape, queries: slice) -> None:
        super().__init__()
        self.ln1, self.ln2 = _normalization(shape), _normalization(shape)
        self.attn, self.mlp = Attention(shape, queries), MLP(shape)
        self.hook_resid_pre, self.hook_resid_mid, self.hook_resid_post = HookPoint(), HookPoint(), HookPoint()
        self.hook_attn_out, self.hook_mlp_out = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        before = self.hook_resid_pre(stream)
        middle = self.hook_resid_mid.of(
            lambda: before[:, self.attn.queries] + self.hook_attn_out.of(lambda: self.attn(self.ln1(before)))
        )
        return self.hook_resid_post(middle + self.hook_mlp_out.of(lambda: self.mlp(self.ln2(middle))))


class Unembedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_U, self.b_U = weight(shape.d_model, modulus), _bias(modulus)
        self.hook_in, self.hook_out = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Float[Tensor, "pair position p"]:
        stream = self.hook_in(stream)
        return self.hook_out.of(lambda: stream @ self.W_U + self.b_U)


class Transformer(PairModel):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__(modulus, shape)
        self.embed, self.pos_embed = Embedding(modulus, shape), Positions(shape)
        self.hook_embed, self.hook_pos_embed = HookPoint(), HookPoint()
        queries = [slice(None)] * (shape.layers - 1) + [slice(-1, None)]
        self.blocks = nn.ModuleList(Block(shape, each) for each in queries)
        self.ln_final, self.unembed = _normalization(shape), Unembedding(modulus, shape)
        self.last = last = f"blocks.{shape.layers - 1}"
        stages = ("attn.hook_z", "hook_resid_mid", "mlp.hook_post", "hook_resid_post")
        self.places = Places(
            f"{last}.mlp.hook_post",
            f"{last}.hook_mlp_out",
            "unembed.hook_in",
            "unembed.hook_out",
            probed=tuple(f"blocks.{layer}.{name}" for layer in range(shape.layers) for name in stages),
            around_mlp=f"{last}.hook_resid_mid",
        )

    def forward(self, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair p"]:
        tokens = self.as_tokens(tokens)[:, : self.shape.positions]
        stream = self.hook_embed.of(lambda: self.embed(tokens)) + self.hook_pos_embed(self.pos_embed(tokens))
        for block in self.blocks:
            stream = block(stream)
        return self.unembed(self.ln_final(stream))[:, -1]

    def show_every_position(self) -> None:
        self.attn.queries = slice(None)

    @property
    def attn(self) -> Attention:
        """Of the last block, like `mlp`."""
        return cast(Block, self.blocks[-1]).attn

    @property
    def mlp(self) -> MLP:
        return cast(Block, self.blocks[-1]).mlp

    @property
    def W_L(self) -> Float[Tensor, "neuron p"]:
        """Up to the scale of the last layer normalization, which differs from pair to pair."""
        W_out: Tensor = self.mlp.W_out
        if isinstance(self.ln_final, LayerNorm):
            W_out = (W_out - W_out.mean(1, keepdim=True)) * self.ln_final.w
        return W_out @ self.unembed.W_U

    @property
    def neuron_weights(self) -> list[nn.Parameter]:
        return [self.mlp.W_in, self.mlp.W_out]

    def hidden_matrices(self) -> dict[str, int]:
        names = (name for name in self.weights() if name.startswith("blocks.") and ".W_" in name)
        return {name: -1 if name.endswith("W_O") else -2 for name in names}

    def element_weights(self) -> dict[str, tuple[Side, Tensor]]:
        return {
            "W_E": ("a", self.embed.W_E[: self.modulus]),
            "W_U": ("answer", self.unembed.W_U.T),
            "W_L": ("answer", self.W_L.T),
        }

    def initial_spread(self, weights: Tensor) -> float:
        return self.shape.d_model**-0.5
