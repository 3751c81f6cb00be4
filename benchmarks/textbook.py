"""The transformer as a textbook writes it: every position, nothing folded.

It is the reference of the tests and the plain-PyTorch peer of the benchmark.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Activation = Callable[[Tensor], Tensor]


def textbook_logits(
    weights: dict[str, Tensor], tokens: Tensor, activation: Activation = torch.relu, attention_rate: float = 1
) -> Tensor:
    """Logits above the last token, from a state dict in TransformerLens's layout."""
    return _forward(weights, tokens, activation, attention_rate)[1]


def textbook_mlp_logits(weights: dict[str, Tensor], tokens: Tensor) -> Tensor:
    """From a state dict in Chughtai's layout."""
    embedded = torch.cat([weights["W_x"][tokens[:, 0]], weights["W_y"][tokens[:, 1]]], dim=1)
    return (embedded @ weights["W"]).relu() @ weights["W_U"]


def clear_of_kinks(weights: dict[str, Tensor], tokens: Tensor) -> Tensor:
    """The pairs on which gradients can be compared: no neuron's input is within rounding of ReLU's kink.

    At the kink the gradient jumps, so two right programs may differ there by that neuron's whole share.
    """
    inputs, _ = _forward({name: x.detach().double() for name, x in weights.items()}, tokens)
    return tokens[inputs.abs().amin(1) > 1e-6]


def _forward(
    weights: dict[str, Tensor], tokens: Tensor, activation: Activation = torch.relu, attention_rate: float = 1
) -> tuple[Tensor, Tensor]:
    """The last block's neurons' inputs and the logits, above the last token."""

    def affine(x: Tensor, equation: str, part: str, name: str) -> Tensor:
        x = torch.einsum(equation, x, weights[f"{part}.W_{name}"])
        return x + weights[f"{part}.b_{name}"] if f"{part}.b_{name}" in weights else x

    def normalized(x: Tensor, part: str) -> Tensor:
        if f"{part}.w" not in weights:
            return x
        x = x - x.mean(-1, keepdim=True)
        return (
            x / (x.square().mean(-1, keepdim=True) + 1e-5).sqrt() * weights[f"{part}.w"]
            + weights[f"{part}.b"]
        )

    x = torch.nn.functional.embedding(tokens, weights["embed.W_E"]) + weights["pos_embed.W_pos"]
    future = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool, device=x.device).triu(1)
    for block in range(sum(name.endswith("W_in") for name in weights)):
        attn, mlp = f"blocks.{block}.attn", f"blocks.{block}.mlp"
        read = normalized(x, f"blocks.{block}.ln1")
        q, k, v = (affine(read, "npd,hde->nphe", attn, name) for name in "QKV")
        scores = torch.einsum("nqhe,nkhe->nhqk", q, k) / q.shape[-1] ** 0.5
        pattern = scores.masked_fill(future, -torch.inf).softmax(-1)
        if attention_rate < 1:
            pattern = (attention_rate * pattern + 1 - attention_rate).tril()
        z = torch.einsum("nhqk,nkhe->nqhe", pattern, v)
        x = x + affine(z, "nqhe,hed->nqd", attn, "O")
        inputs = affine(normalized(x, f"blocks.{block}.ln2"), "npd,dm->npm", mlp, "in")
        x = x + affine(activation(inputs), "npm,md->npd", mlp, "out")
    return inputs[:, -1], affine(normalized(x, "ln_final"), "npd,dc->npc", "unembed", "U")[:, -1]


def every_pair(p: int) -> Tensor:
    return torch.cartesian_prod(torch.arange(p), torch.arange(p), torch.tensor([p]))


def answers(tokens: Tensor) -> Tensor:
    a, b, p = tokens.T
    return (a + b) % p


def textbook_loss(logits: Tensor, labels: Tensor) -> Tensor:
    # Float64, as in the published code: a float32 log-softmax underflows at these losses.
    return torch.nn.functional.cross_entropy(logits.double(), labels)
