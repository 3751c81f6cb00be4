"""Automatic differentiation, one number at a time."""

import math
from collections.abc import Sequence


class Value:
    """A number that remembers which values it was computed from, and its slope with respect to each."""

    __slots__ = ("gradient", "number", "slopes", "sources")

    def __init__(self, number: float, sources: Sequence["Value"] = (), slopes: Sequence[float] = ()):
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
