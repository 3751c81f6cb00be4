"""What a model of a table is, and the trained network as one."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from jaxtyping import Float, Int, Shaped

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
NUMBERS_AT_ONCE = 2**18
Inputs = Float[np.ndarray, "row column"]


@dataclass(frozen=True)
class Examples:
    """Some rows of one split. Targets are numbers, or class indices counted from 0."""

    inputs: Inputs
    targets: Shaped[np.ndarray, " row"]
    groups: Int[np.ndarray, " row"] | None = None  # a group's rows are held out together


class TableModel(Protocol):
    """scikit-learn's interface, which the network, the baselines and a user's own estimator all have."""

    def predict(self, inputs: Inputs, /) -> Float[np.ndarray, " row"]: ...

    def predict_proba(self, inputs: Inputs, /) -> Float[np.ndarray, "row class"]: ...


def predictions_of(model: TableModel, inputs: Inputs, task: Task, *, classes: int = 0) -> np.ndarray:
    """Values [row], or probabilities [row, class]. Of the `classes`, one that it never saw gets none."""
    if task == "regression":
        return model.predict(inputs)
    probabilities, seen = model.predict_proba(inputs), getattr(model, "classes_", None)
    return probabilities @ np.eye(classes)[seen] if classes and seen is not None else probabilities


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
    knots: list[np.ndarray] = field(default_factory=list)  # if given, the first layer reads their ramps


@dataclass(frozen=True)
class TrainedNetwork:
    weights: Weights
    scale: Scale = field(default_factory=Scale)  # takes its output to the target's units
    curves: dict[str, list[float]] = field(default_factory=dict)  # `epoch`, and each loss at those epochs
    floor: float | None = None  # no prediction is lower

    @cached_property
    def module(self) -> "nn.Sequential":
        """Linear, activation, ..., Linear: in float32, on the CPU, in evaluation mode."""
        import torch
        from torch import nn

        from ..base.ramps import Ramps

        modules: list[nn.Module] = [Ramps(self.weights.knots)] if self.weights.knots else []
        for layer in self.weights.layers:
            outputs, inputs = layer.weight.shape
            # On the meta device, building a layer draws nothing from torch's global random generator.
            linear = nn.Linear(inputs, outputs, device="meta")
            linear.weight = nn.Parameter(torch.from_numpy(np.array(layer.weight, np.float32, order="C")))
            linear.bias = nn.Parameter(torch.from_numpy(np.array(layer.bias, np.float32)))
            modules += [linear, getattr(nn, MODULES[self.weights.activation])()]
        return nn.Sequential(*modules[:-1]).eval()

    def module_for(self, *tables: Inputs) -> "nn.Sequential":
        """With the floor as a last layer only if these rows reach it: it rules out the fast algorithms."""
        if self.floor is None or all((self.predict(table) > self.floor).all() for table in tables):
            return self.module
        one, level = np.ones((1, 1)), self.scale.apply(np.array([self.floor]))
        return self.module + TrainedNetwork(Weights([Layer(one, -level), Layer(one, level)], "relu")).module

    def outputs(self, inputs: Inputs) -> Tensor:
        import torch

        rows = max(64, NUMBERS_AT_ONCE // max(self.weights.layers[0].weight.shape))
        with torch.no_grad():
            return torch.cat([*map(self.module, torch.tensor(inputs, dtype=torch.float32).split(rows))])

    def predict(self, inputs: Inputs) -> Float[np.ndarray, " row"]:
        values = self.scale.undo(self.outputs(inputs)[:, 0].numpy())
        return values if self.floor is None else np.maximum(values, self.floor)

    def predict_proba(self, inputs: Inputs) -> Float[np.ndarray, "row class"]:
        logits = self.outputs(inputs).double()
        if logits.shape[1] == 1:
            return (logits * logits.new_tensor([-1, 1])).sigmoid().numpy()
        return logits.softmax(dim=1).numpy()
