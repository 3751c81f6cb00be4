"""The transformer, written to be read and to have its parts swapped.

Names and shapes are TransformerLens's. Only the output above `=` is ever read, so the last block has that
position as its only query: from there on, an activation's `position` axis has length one.
"""

from collections.abc import Callable
from functools import partial
from typing import Self, cast

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from .hooks import Hooked, HookPoint
from .settings import Nonlinearity, Shape

POSITIONS = 3
NONLINEARITIES: dict[Nonlinearity, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": nn.functional.gelu,
    "gelu_new": partial(nn.functional.gelu, approximate="tanh"),
    "silu": nn.functional.silu,
    "solu": lambda x: x * x.softmax(-1),
}
Stream = Float[Tensor, "pair position d_model"]


def _weight(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


def _bias(*shape: int) -> nn.Parameter:
    """Biases stay at zero in training. They exist because other people's checkpoints use them."""
    return nn.Parameter(torch.zeros(shape), requires_grad=False)


class Embedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_E = _weight(modulus + 1, shape.d_model)

    def forward(self, tokens: Int[Tensor, "pair position"]) -> Stream:
        return nn.functional.embedding(tokens, self.W_E)


class Positions(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.W_pos = _weight(POSITIONS, shape.d_model)

    def forward(self, tokens: Int[Tensor, "pair position"]) -> Stream:
        return self.W_pos.repeat(len(tokens), 1, 1)  # a copy, which a hook may edit in place


class Attention(nn.Module):
    mask: Tensor

    def __init__(self, shape: Shape, queries: slice) -> None:
        super().__init__()
        heads, d_model, d_head, self.queries = shape.heads, shape.d_model, shape.d_head, queries
        self.W_Q, self.b_Q = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_K, self.b_K = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_V, self.b_V = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_O, self.b_O = _weight(heads, d_head, d_model), _bias(d_model)
        self.register_buffer("mask", torch.ones(POSITIONS, POSITIONS, dtype=torch.bool).tril())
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
        pattern = self.hook_pattern(self.hook_attn_scores.of(lambda: self._scores(stream)).softmax(-1))
        v = self.hook_v(torch.einsum("npd,hde->nphe", stream, self.W_V) + self.b_V)
        return (pattern.movedim(1, -1)[..., None] * v[:, None]).sum(2)


class MLP(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.activation = shape.activation
        self.W_in, self.b_in = _weight(shape.d_model, shape.d_mlp), _bias(shape.d_mlp)
        self.W_out, self.b_out = _weight(shape.d_mlp, shape.d_model), _bias(shape.d_model)
        self.hook_pre, self.hook_post = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        return self.hook_post.of(lambda: self._neurons(stream)) @ self.W_out + self.b_out

    def _neurons(self, stream: Stream) -> Float[Tensor, "pair position neuron"]:
        return NONLINEARITIES[self.activation](self.hook_pre(stream @ self.W_in + self.b_in))


class Block(nn.Module):
    def __init__(self, shape: Shape, queries: slice) -> None:
        super().__init__()
        self.attn, self.mlp = Attention(shape, queries), MLP(shape)
        self.hook_resid_pre, self.hook_resid_mid, self.hook_resid_post = HookPoint(), HookPoint(), HookPoint()
        self.hook_attn_out, self.hook_mlp_out = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Stream:
        before = self.hook_resid_pre(stream)
        middle = self.hook_resid_mid(
            before[:, self.attn.queries] + self.hook_attn_out.of(lambda: self.attn(before))
        )
        return self.hook_resid_post(middle + self.hook_mlp_out.of(lambda: self.mlp(middle)))


class Unembedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_U, self.b_U = _weight(shape.d_model, modulus), _bias(modulus)
        self.hook_in, self.hook_out = HookPoint(), HookPoint()

    def forward(self, stream: Stream) -> Float[Tensor, "pair position p"]:
        stream = self.hook_in(stream)
        return self.hook_out.of(lambda: stream @ self.W_U + self.b_U)


class Transformer(Hooked):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.modulus, self.shape = modulus, shape
        self.embed, self.pos_embed = Embedding(modulus, shape), Positions(shape)
        self.hook_embed, self.hook_pos_embed = HookPoint(), HookPoint()
        queries = [slice(None)] * (shape.layers - 1) + [slice(-1, None)]
        self.blocks = nn.ModuleList(Block(shape, each) for each in queries)
        self.unembed = Unembedding(modulus, shape)

    def forward(self, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair p"]:
        """From the tokens `a b =` to the logits above `=`."""
        stream = self.hook_embed.of(lambda: self.embed(tokens)) + self.hook_pos_embed(self.pos_embed(tokens))
        for block in self.blocks:
            stream = block(stream)
        return self.unembed(stream)[:, -1]

    @property
    def attn(self) -> Attention:
        """Of the last block, like `mlp`."""
        return cast(Block, self.blocks[-1]).attn

    @property
    def mlp(self) -> MLP:
        return cast(Block, self.blocks[-1]).mlp

    @property
    def W_L(self) -> Float[Tensor, "neuron p"]:
        """The map from neurons to logits."""
        return self.mlp.W_out @ self.unembed.W_U

    def weights(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if ".W_" in name}

    def initialize(self, seed: int) -> Self:
        generator = torch.Generator().manual_seed(seed)
        for weight in self.weights().values():
            nn.init.normal_(weight, std=self.shape.d_model**-0.5, generator=generator)
        return self
