"""Penalties, learning-rate schedules and the update rule."""

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim.adam import adam

from .settings import Network
from .stack import Stack

# Unused weights and their momentum shrink towards denormal numbers, on which processors crawl.
NEGLIGIBLE = 1e-15


def learning_rate(network: Network, epoch: int, epochs: int) -> float:
    """The rate in `epoch`, counted from 0. Schedules stretch over the run, however long it is."""
    match network.schedule:
        case "constant":
            decayed = 0.0
        case "step":
            decayed = epoch * (network.rate_drops + 1) // epochs / network.rate_drops
        case "exponential":
            decayed = epoch / max(epochs - 1, 1)
    return network.learning_rate * network.final_rate_share**decayed


class Optimizer:
    """The steps of `torch.optim`'s SGD, Adam and AdamW, whose classes take a second to import a compiler."""

    def __init__(self, stack: Stack):
        self.network = stack.network
        self.parameters, self.gradient = stack.parameters, stack.gradient
        self.weights = stack.parameters[..., : stack.weight_count]
        self.weight_gradient = stack.gradient[..., : stack.weight_count]
        self.momentum = torch.zeros_like(self.parameters)
        self.mean_square = torch.zeros_like(self.parameters)
        self.steps = self.parameters.new_zeros(())

    def step(self, rate: float, l2: Float[Tensor, "start 1 1"]) -> None:
        """Follow the stack's gradient plus that of l1·Σ|w| + l2·Σw², which leave biases alone."""
        self.weight_gradient.addcmul_(self.weights, l2, value=2)
        if self.network.l1:
            self.weight_gradient.add_(self.weights.sign(), alpha=self.network.l1)
        if self.network.optimizer == "sgd":
            self.parameters.mul_(1 - rate * self.network.weight_decay).sub_(self.gradient * rate)
        else:
            adam(
                [self.parameters],
                [self.gradient],
                [self.momentum],
                [self.mean_square],
                [],
                [self.steps],
                fused=True,
                decoupled_weight_decay=self.network.optimizer == "adamw",
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.network.weight_decay,
                eps=1e-8,
                maximize=False,
            )
        for values in (self.parameters, self.momentum):
            torch.hardshrink(values, NEGLIGIBLE, out=values)
