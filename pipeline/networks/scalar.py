"""A two-class network built from single numbers: neurons, layers of neurons, and gradient descent."""

from collections.abc import Sequence

import numpy as np

from .autograd import Value, cross_entropy, mean, relu, weighted_sum
from .curves import Curves, recorded_epochs
from .starts import Start
from .weights import Layer


class Neuron:
    def __init__(self, weights: Sequence[float], bias: float):
        self.weights = [Value(weight) for weight in weights]
        self.bias = Value(bias)

    def __call__(self, inputs: Sequence[Value]) -> Value:
        return weighted_sum(self.weights, inputs, self.bias)


class ScalarLayer:
    """Neurons that all read the same inputs."""

    def __init__(self, layer: Layer):
        self.neurons = list(map(Neuron, layer.weight.tolist(), layer.bias.tolist()))

    def __call__(self, inputs: Sequence[Value]) -> list[Value]:
        return [neuron(inputs) for neuron in self.neurons]

    def arrays(self) -> Layer:
        weight = [[weight.number for weight in neuron.weights] for neuron in self.neurons]
        return Layer(np.array(weight), np.array([neuron.bias.number for neuron in self.neurons]))


class ScalarNetwork:
    """ReLU layers, then one logistic unit."""

    def __init__(self, layers: Sequence[Layer]):
        self.layers = [ScalarLayer(layer) for layer in layers]
        neurons = [neuron for layer in self.layers for neuron in layer.neurons]
        self.parameters = [parameter for neuron in neurons for parameter in (*neuron.weights, neuron.bias)]

    def log_odds(self, row: Sequence[float]) -> Value:
        values = [Value(number) for number in row]
        for layer in self.layers[:-1]:
            values = [relu(value) for value in layer(values)]
        return self.layers[-1](values)[0]

    def loss(self, inputs: np.ndarray, labels: np.ndarray) -> Value:
        pairs = zip(inputs.tolist(), labels.tolist(), strict=True)
        return mean([cross_entropy(self.log_odds(row), label) for row, label in pairs])

    def descend(self, loss: Value, learning_rate: float) -> None:
        loss.backward()
        for parameter in self.parameters:
            parameter.number -= learning_rate * parameter.gradient
            parameter.gradient = 0.0


def train_scalar(start: Start, curves: Curves) -> list[Layer]:
    """Stochastic gradient descent from the first weights of `start`, on its batches."""
    model, settings, examples = ScalarNetwork(start.layers), start.network, start.split
    recorded = recorded_epochs(settings.epochs)
    for epoch in range(1, settings.epochs + 1):
        for rows in start.draw_batches():
            model.descend(model.loss(examples.inputs[rows], examples.targets[rows]), settings.learning_rate)
        if epoch in recorded:
            rows = start.measured_rows
            curves.add(
                epoch, {"train_loss": model.loss(examples.inputs[rows], examples.targets[rows]).number}
            )
    return [layer.arrays() for layer in model.layers]
