"""What a model of a table is, and the trained network as one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from jaxtyping import Float, Shaped

from ..base.scaling import Scale
from ..base.settings import Task
from .settings import Activation

if TYPE_CHECKING:  # reports read networks without running them, and torch takes a second to load
    from torch import Tensor, nn

MODULES: dict[Activation, str] = {
    "relu": "ReLU",
    "leaky_relu": "LeakyReLU",
    "gelu": "GELU",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
}
ROWS_AT_ONCE = 8192
Inputs = Float[np.ndarray, "row column"]


@dataclass(frozen=True)
class Examples:
    """Some rows of one split. Targets are numbers, or class indices counted from 0."""

    inputs: Inputs
    targets: Shaped[np.ndarray, " row"]


class TableModel(Protocol):
    """scikit-learn's interface, which the network, the baselines and a user's own estimator all have."""

    def predict(self, inputs: Inputs, /) -> Float[np.ndarray, " row"]: ...

    def predict_proba(self, inputs: Inputs, /) -> Float[np.ndarray, "row class"]: ...


def predictions_of(model: TableModel, inputs: Inputs, task: Task) -> np.ndarray:
    """Values [row] for regression, and probabilities [row, class] for classification."""
    return model.predict(inputs) if task == "regression" else model.predict_proba(inputs)


def output_count(task: Task, classes: int) -> int:
    """One value for regression, one log-odds for two classes, and otherwise one logit per class."""
    return classes if task == "classification" and classes > 2 else 1


@dataclass(frozen=True)
class Layer:
    weight: np.ndarray  # [output, input], as in torch.nn.Linear
    bias: np.ndarray  # [output]


@dataclass(frozen=True)
class Weights:
    """Affine layers with the same activation between each pair, and none after the last."""

    layers: list[Layer]
    activation: Activation


@dataclass(frozen=True)
class TrainedNetwork:
    weights: Weights
    scale: Scale = field(default_factory=Scale)  # takes its output to the target's units
    curves: dict[str, list[float]] = field(default_factory=dict)  # `epoch`, and each loss at those epochs

    @cached_property
    def module(self) -> "nn.Sequential":
        """Linear, activation, ..., Linear: in float32, on the CPU, in evaluation mode."""
        import torch
        from torch import nn

        modules: list[nn.Module] = []
        for layer in self.weights.layers:
            outputs, inputs = layer.weight.shape
            # On the meta device, building a layer draws nothing from torch's global random generator.
            linear = nn.Linear(inputs, outputs, device="meta")
            linear.weight = nn.Parameter(torch.from_numpy(np.array(layer.weight, np.float32, order="C")))
            linear.bias = nn.Parameter(torch.from_numpy(np.array(layer.bias, np.float32)))
            modules += [linear, getattr(nn, MODULES[self.weights.activation])()]
        return nn.Sequential(*modules[:-1]).eval()

    def outputs(self, inputs: Inputs) -> "Tensor":
        import torch

        with torch.no_grad():
            return torch.cat(
                [*map(self.module, torch.tensor(inputs, dtype=torch.float32).split(ROWS_AT_ONCE))]
            )

    def predict(self, inputs: Inputs) -> Float[np.ndarray, " row"]:
        return self.scale.undo(self.outputs(inputs)[:, 0].numpy())

    def predict_proba(self, inputs: Inputs) -> Float[np.ndarray, "row class"]:
        logits = self.outputs(inputs)
        if logits.shape[1] == 1:
            return (logits * logits.new_tensor([-1, 1])).sigmoid().numpy()
        return logits.softmax(dim=1).numpy()
