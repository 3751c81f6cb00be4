"""The transformer as a textbook writes it: every position, nothing folded.

It is the reference of the tests and the plain-PyTorch peer of the benchmark.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Activation = Callable[[Tensor], Tensor]


def textbook_logits(
    weights: dict[str, Tensor], tokens: Tensor, activation: Activation = torch.relu
) -> Tensor:
    """Logits above the last token, from a state dict in TransformerLens's layout."""
    return _forward(weights, tokens, activation)[1]


def clear_of_kinks(weights: dict[str, Tensor], tokens: Tensor) -> Tensor:
    """The pairs on which gradients can be compared: no neuron's input is within rounding of ReLU's kink.

    At the kink the gradient jumps, so two right programs may differ there by that neuron's whole share.
    """
    inputs, _ = _forward({name: x.detach().double() for name, x in weights.items()}, tokens)
    return tokens[inputs.abs().amin(1) > 1e-6]


def _forward(
    weights: dict[str, Tensor], tokens: Tensor, activation: Activation = torch.relu
) -> tuple[Tensor, Tensor]:
    """The last block's neurons' inputs and the logits, above the last token."""

    def affine(x: Tensor, equation: str, part: str, name: str) -> Tensor:
        x = torch.einsum(equation, x, weights[f"{part}.W_{name}"])
        return x + weights[f"{part}.b_{name}"] if f"{part}.b_{name}" in weights else x

    x = torch.nn.functional.embedding(tokens, weights["embed.W_E"]) + weights["pos_embed.W_pos"]
    future = torch.ones(3, 3, dtype=torch.bool, device=x.device).triu(1)
    for block in range(sum(name.endswith("W_in") for name in weights)):
        attn, mlp = f"blocks.{block}.attn", f"blocks.{block}.mlp"
        q, k, v = (affine(x, "npd,hde->nphe", attn, name) for name in "QKV")
        scores = torch.einsum("nqhe,nkhe->nhqk", q, k) / q.shape[-1] ** 0.5
        z = torch.einsum("nhqk,nkhe->nqhe", scores.masked_fill(future, -torch.inf).softmax(-1), v)
        x = x + affine(z, "nqhe,hed->nqd", attn, "O")
        inputs = affine(x, "npd,dm->npm", mlp, "in")
        x = x + affine(activation(inputs), "npm,md->npd", mlp, "out")
    return inputs[:, -1], affine(x, "npd,dc->npc", "unembed", "U")[:, -1]


def every_pair(p: int) -> Tensor:
    return torch.cartesian_prod(torch.arange(p), torch.arange(p), torch.tensor([p]))


def answers(tokens: Tensor) -> Tensor:
    a, b, p = tokens.T
    return (a + b) % p


def textbook_loss(logits: Tensor, labels: Tensor) -> Tensor:
    # Float64, as in the published code: a float32 log-softmax underflows at these losses.
    return torch.nn.functional.cross_entropy(logits.double(), labels)
