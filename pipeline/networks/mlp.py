"""A multilayer perceptron as a plain `nn.Sequential`: to and from arrays, and its predictions."""

import numpy as np
import torch
from jaxtyping import Float
from torch import nn

from ..scaling import Scale
from ..validation import Task
from .settings import Activation
from .weights import Layer, Weights

ACTIVATIONS: dict[Activation, type[nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": nn.LeakyReLU,
    "gelu": nn.GELU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
}
ROWS_AT_ONCE = 8192


def to_model(weights: Weights) -> nn.Sequential:
    """Linear, activation, ..., Linear: in float32, on the CPU, in evaluation mode."""
    modules: list[nn.Module] = []
    for layer in weights.layers:
        outputs, inputs = layer.weight.shape
        # On the meta device, building a layer draws nothing from torch's global random generator.
        linear = nn.Linear(inputs, outputs, device="meta")
        linear.weight = nn.Parameter(torch.from_numpy(np.array(layer.weight, np.float32, order="C")))
        linear.bias = nn.Parameter(torch.from_numpy(np.array(layer.bias, np.float32)))
        modules += [linear, ACTIVATIONS[weights.activation]()]
    return nn.Sequential(*modules[:-1]).eval()


def to_weights(model: nn.Sequential) -> Weights:
    """The inverse of `to_model`."""
    layers = [
        Layer(linear.weight.numpy(force=True).copy(), linear.bias.numpy(force=True).copy())
        for linear in model
        if isinstance(linear, nn.Linear)
    ]
    names = {module: name for name, module in ACTIVATIONS.items()}
    return Weights(layers, names[type(model[1])] if len(model) > 1 else "relu")


@torch.no_grad()
def predict(
    model: nn.Module, inputs: Float[np.ndarray, "row column"], task: Task, scale: Scale | None = None
) -> np.ndarray:
    """Values [row] for regression; probabilities [row, class] for classification, binary included."""
    rows = torch.tensor(inputs, dtype=torch.float32)
    outputs = torch.cat([model(block) for block in rows.split(ROWS_AT_ONCE)])
    if task == "regression":
        return (scale or Scale()).undo(outputs[:, 0].numpy())
    if outputs.shape[1] == 1:
        return torch.cat([-outputs, outputs], dim=1).sigmoid().numpy()
    return outputs.softmax(dim=1).numpy()
