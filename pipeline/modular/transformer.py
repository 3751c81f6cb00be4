"""The one-layer transformer, written to be read and to have its parts swapped.

Names and shapes are TransformerLens's. Only the output above `=` is ever read, so only it is computed.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from itertools import takewhile

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from ..errors import GlassnetError, suggestion
from .settings import Shape

POSITIONS = 3
# By TransformerLens's names.
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu,
    "gelu": nn.functional.gelu,
    "gelu_new": partial(nn.functional.gelu, approximate="tanh"),
    "silu": nn.functional.silu,
    "solu": lambda x: x * x.softmax(-1),
}


def _weight(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


def _bias(*shape: int) -> nn.Parameter:
    """Biases stay at zero in training. They exist because other people's checkpoints use them."""
    return nn.Parameter(torch.zeros(shape), requires_grad=False)


class Embedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_E = _weight(modulus + 1, shape.d_model)


class Positions(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.W_pos = _weight(POSITIONS, shape.d_model)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        heads, d_model, d_head = shape.heads, shape.d_model, shape.d_head
        self.W_Q, self.b_Q = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_K, self.b_K = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_V, self.b_V = _weight(heads, d_model, d_head), _bias(heads, d_head)
        self.W_O, self.b_O = _weight(heads, d_head, d_model), _bias(d_model)
        # Unused, as `=` comes last and sees every position; a strict load into TransformerLens needs them.
        self.register_buffer("mask", torch.ones(POSITIONS, POSITIONS, dtype=torch.bool).tril())
        self.register_buffer("IGNORE", torch.tensor(-torch.inf))


class MLP(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.W_in, self.b_in = _weight(shape.d_model, shape.d_mlp), _bias(shape.d_mlp)
        self.W_out, self.b_out = _weight(shape.d_mlp, shape.d_model), _bias(shape.d_model)


class Unembedding(nn.Module):
    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__()
        self.W_U, self.b_U = _weight(shape.d_model, modulus), _bias(modulus)


class Transformer(nn.Module):
    """Maps tokens `a b =`, shaped (pair, 3), to the logits above `=`, shaped (pair, p)."""

    def __init__(self, modulus: int, shape: Shape, activation: str = "relu") -> None:
        super().__init__()
        self.modulus, self.shape, self.activation = modulus, shape, activation
        self.embed, self.pos_embed = Embedding(modulus, shape), Positions(shape)
        self.blocks = nn.ModuleList([nn.ModuleDict({"attn": Attention(shape), "mlp": MLP(shape)})])
        self.unembed = Unembedding(modulus, shape)

    @property
    def attn(self) -> Attention:
        return self.get_submodule("blocks.0.attn")  # type: ignore[return-value]

    @property
    def mlp(self) -> MLP:
        return self.get_submodule("blocks.0.mlp")  # type: ignore[return-value]

    @property
    def W_L(self) -> Float[Tensor, "neuron p"]:
        """The map from neurons to logits."""
        return self.mlp.W_out @ self.unembed.W_U

    def weights(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if ".W_" in name}

    def initialize(self, seed: int) -> "Transformer":
        generator = torch.Generator().manual_seed(seed)
        for weight in self.weights().values():
            nn.init.normal_(weight, std=self.shape.d_model**-0.5, generator=generator)
        return self

    def forward(self, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair p"]:
        return Trace(self, tokens).logits


Swaps = Mapping[str, Callable[["Trace"], Tensor]]


class Trace:
    """One forward pass. Each activation is computed when it is first read.

    `swaps` maps an activation's name to a function that computes it instead, from the trace so far.
    List the swaps in the order of the pass.
    """

    def __init__(self, model: Transformer, tokens: Int[Tensor, "pair 3"], swaps: Swaps | None = None) -> None:
        self.model, self.tokens = model, tokens
        for name, compute in (swaps or {}).items():
            setattr(self, _checked(name), compute(self))

    def with_changed(self, name: str, value: Tensor) -> "Trace":
        """The same pass with one activation changed. What came before it is shared, not computed again."""
        name, changed = _checked(name), Trace(self.model, self.tokens)
        # The activations are defined below in the order of the pass.
        for earlier in takewhile(lambda other: other != name, vars(Trace)):
            if earlier in vars(self):
                setattr(changed, earlier, getattr(self, earlier))
        setattr(changed, name, value)
        return changed

    @cached_property
    def embedding(self) -> Float[Tensor, "pair position d_model"]:
        return nn.functional.embedding(self.tokens, self.model.embed.W_E)

    @cached_property
    def before_attention(self) -> Float[Tensor, "pair position d_model"]:
        return self.embedding + self.model.pos_embed.W_pos

    @cached_property
    def scores(self) -> Float[Tensor, "pair head position"]:
        attn, stream = self.model.attn, self.before_attention
        # b_K shifts a head's scores alike, to no effect.
        query = torch.einsum("nd,hde->nhe", stream[:, -1], attn.W_Q) + attn.b_Q
        wanted = torch.einsum("hde,nhe->nhd", attn.W_K, query) / self.model.shape.d_head**0.5
        return wanted @ stream.mT

    @cached_property
    def pattern(self) -> Float[Tensor, "pair head position"]:
        return self.scores.softmax(-1)

    @cached_property
    def heads(self) -> Float[Tensor, "pair head d_head"]:
        attn = self.model.attn
        return torch.einsum("nhd,hde->nhe", self.pattern @ self.before_attention, attn.W_V) + attn.b_V

    @cached_property
    def before_mlp(self) -> Float[Tensor, "pair d_model"]:
        attn = self.model.attn
        return self.before_attention[:, -1] + self.heads.flatten(1) @ attn.W_O.flatten(0, 1) + attn.b_O

    @cached_property
    def neurons(self) -> Float[Tensor, "pair neuron"]:
        return ACTIVATIONS[self.model.activation](self.before_mlp @ self.model.mlp.W_in + self.model.mlp.b_in)

    @cached_property
    def mlp_output(self) -> Float[Tensor, "pair d_model"]:
        return self.neurons @ self.model.mlp.W_out + self.model.mlp.b_out

    @cached_property
    def after_mlp(self) -> Float[Tensor, "pair d_model"]:
        return self.before_mlp + self.mlp_output

    @cached_property
    def logits(self) -> Float[Tensor, "pair p"]:
        return self.unembed(self.after_mlp)

    def unembed(self, stream: Float[Tensor, "pair d_model"]) -> Float[Tensor, "pair p"]:
        return stream @ self.model.unembed.W_U + self.model.unembed.b_U


def _checked(name: str) -> str:
    known = [each for each, member in vars(Trace).items() if isinstance(member, cached_property)]
    if name not in known:
        raise GlassnetError(f'no activation "{name}"; {suggestion(name, known)}')
    return name
