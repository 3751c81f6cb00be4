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
    """The neurons' inputs and the logits, above the last token."""
    w = {name.rpartition(".")[2]: tensor for name, tensor in weights.items()}

    def plus(x: Tensor, bias: str) -> Tensor:
        return x + w[bias] if bias in w else x

    x = torch.nn.functional.embedding(tokens, w["W_E"]) + w["W_pos"]
    q, k, v = (plus(torch.einsum("npd,hde->nphe", x, w[f"W_{name}"]), f"b_{name}") for name in "QKV")
    scores = torch.einsum("nqhe,nkhe->nhqk", q, k) / q.shape[-1] ** 0.5
    future = torch.ones(3, 3, dtype=torch.bool, device=x.device).triu(1)
    z = torch.einsum("nhqk,nkhe->nqhe", scores.masked_fill(future, -torch.inf).softmax(-1), v)
    x = x + plus(torch.einsum("nqhe,hed->nqd", z, w["W_O"]), "b_O")
    inputs = plus(x @ w["W_in"], "b_in")
    x = x + plus(activation(inputs) @ w["W_out"], "b_out")
    return inputs[:, -1], plus(x @ w["W_U"], "b_U")[:, -1]


def textbook_loss(logits: Tensor, labels: Tensor) -> Tensor:
    # Float64, as in the published code: a float32 log-softmax underflows at these losses.
    return torch.nn.functional.cross_entropy(logits.double(), labels)
