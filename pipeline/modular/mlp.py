"""Chughtai's model: ReLU([W_x[a], W_y[b]] · W) · W_U, with no biases."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from .hooks import HookPoint
from .pair_model import NONLINEARITIES, PairModel, Places, Side, weight
from .settings import Shape


class Perceptron(PairModel):
    """Like the transformer's, its activations have a `position` axis: two embeddings, and then one."""

    places = Places("hook_post", "hook_post", "hook_post", "hook_logits", probed=("hook_pre", "hook_post"))

    def __init__(self, modulus: int, shape: Shape) -> None:
        super().__init__(modulus, shape)
        self.W_x, self.W_y = weight(modulus, shape.d_model), weight(modulus, shape.d_model)
        self.W, self.W_U = weight(2 * shape.d_model, shape.d_mlp), weight(shape.d_mlp, modulus)
        self.hook_embed, self.hook_pre = HookPoint(), HookPoint()
        self.hook_post, self.hook_logits = HookPoint(), HookPoint()

    def forward(self, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair p"]:
        neurons = self.hook_post.of(lambda: self._neurons(self.as_tokens(tokens)))
        return self.hook_logits.of(lambda: neurons @ self.W_U)[:, -1]

    def _neurons(self, tokens: Int[Tensor, "pair 3"]) -> Float[Tensor, "pair 1 neuron"]:
        embedded = self.hook_embed.of(
            lambda: torch.stack([self.W_x[tokens[:, 0]], self.W_y[tokens[:, 1]]], 1)
        )
        return NONLINEARITIES[self.shape.activation](self.hook_pre(embedded.flatten(1)[:, None] @ self.W))

    @property
    def W_L(self) -> Float[Tensor, "neuron p"]:
        return self.W_U

    @property
    def neuron_weights(self) -> list[nn.Parameter]:
        return [self.W, self.W_U]

    def hidden_matrices(self) -> dict[str, int]:
        return {"W": 0}

    def element_weights(self) -> dict[str, tuple[Side, Tensor]]:
        return {"W_x": ("a", self.W_x), "W_y": ("b", self.W_y), "W_U": ("answer", self.W_U.T)}

    def initial_spread(self, weights: Tensor) -> float:
        is_embedding = weights is self.W_x or weights is self.W_y
        return (self.shape.d_model if is_embedding else len(weights)) ** -0.5
