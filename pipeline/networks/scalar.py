"""A two-class network built from single numbers: autograd, neurons, layers and gradient descent."""

import math
from collections.abc import Sequence

import numpy as np

from .loop import LossLog, recorded_epochs
from .models import Layer
from .stack import Start


class Value:
    """A number that remembers which values it was computed from, and its slope with respect to each."""

    __slots__ = ("gradient", "number", "slopes", "sources")

    def __init__(self, number: float, sources: Sequence[Value] = (), slopes: Sequence[float] = ()):
        self.number = number
        self.sources = sources
        self.slopes = slopes
        self.gradient = 0.0

    def backward(self) -> None:
        """Add the derivative of this value to the `gradient` of everything that it was computed from."""
        steps: dict[Value, None] = {}  # an ordered set, in which every step comes after its sources

        def visit(value: Value) -> None:
            for source in value.sources:
                if source.sources and source not in steps:
                    visit(source)
            steps[value] = None

        visit(self)
        self.gradient = 1.0
        for value in reversed(steps):
            if gradient := value.gradient:
                for source, slope in zip(value.sources, value.slopes, strict=True):
                    source.gradient += gradient * slope  # the chain rule


def weighted_sum(weights: Sequence[Value], inputs: Sequence[Value], bias: Value) -> Value:
    """Σ w·x + b. The slope with respect to a weight is its input, and the other way round."""
    total = bias.number
    sources, slopes = [bias], [1.0]
    for w, x in zip(weights, inputs, strict=True):
        total += w.number * x.number
        sources += w, x
        slopes += x.number, w.number
    return Value(total, sources, slopes)


def relu(x: Value) -> Value:
    return Value(x.number, (x,), (1.0,)) if x.number > 0 else Value(0.0)


def mean(values: Sequence[Value]) -> Value:
    return Value(sum(value.number for value in values) / len(values), values, [1 / len(values)] * len(values))


def cross_entropy(log_odds: Value, label: float) -> Value:
    """−log of the probability that a sigmoid gives to `label`, in a form that cannot overflow."""
    z = log_odds.number
    probability = (1 + math.tanh(z / 2)) / 2
    loss = max(z, 0) + math.log1p(math.exp(-abs(z))) - label * z
    return Value(loss, (log_odds,), (probability - label,))


class Neuron:
    def __init__(self, weights: Sequence[float], bias: float):
        self.weights = [Value(weight) for weight in weights]
        self.bias = Value(bias)

    def __call__(self, inputs: Sequence[Value]) -> Value:
        return weighted_sum(self.weights, inputs, self.bias)


class ScalarLayer:
    """Neurons that all read the same inputs."""

    def __init__(self, layer: Layer):
        self.neurons = list(map(Neuron, layer.weight.tolist(), layer.bias.tolist(), strict=True))

    def __call__(self, inputs: Sequence[Value]) -> list[Value]:
        return [neuron(inputs) for neuron in self.neurons]

    def arrays(self) -> Layer:
        weight = [[weight.number for weight in neuron.weights] for neuron in self.neurons]
        bias = [neuron.bias.number for neuron in self.neurons]
        return Layer(np.array(weight, np.float32), np.array(bias, np.float32))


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


def train_scalar(start: Start, curves: LossLog) -> list[Layer]:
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
