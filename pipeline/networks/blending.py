"""Blend a network with least squares, which is hard to beat on a few noisy rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .models import Layer, TrainedNetwork, Weights
from .stack import Start

MOST_ROWS = 1000


def blended(mean: Weights, members: Sequence[list[Layer]], starts: Sequence[Start]) -> Weights:
    """As far as the members' held-out rows call for it. Two more ReLU units carry the linear model."""
    examples, knots = starts[0].split, mean.knots
    rows, columns = examples.inputs.shape
    if rows > MOST_ROWS or columns > rows:
        return mean
    lows, highs = (np.array([own[end] for own in knots], np.float64) for end in (0, -1))
    inputs, targets = examples.inputs.clip(lows, highs), examples.targets

    def least_squares(chosen: np.ndarray) -> tuple[np.ndarray, float]:
        centre, level = inputs[chosen].mean(axis=0), targets[chosen].mean()
        known = inputs[chosen] - centre
        slopes = np.linalg.solve(known.T @ known + np.eye(columns), known.T @ (targets[chosen] - level))
        return slopes, level - centre @ slopes

    errors, offers = [], []
    for layers, start in zip(members, starts, strict=True):
        held_out, (slopes, level) = start.validation_rows, least_squares(start.train_rows)
        own = TrainedNetwork(replace(mean, layers=layers)).predict(inputs[held_out])
        errors.append(targets[held_out] - own)
        offers.append(inputs[held_out] @ slopes + level - own)
    error, offer = np.concatenate(errors), np.concatenate(offers)
    if not error @ offer > 0:
        return mean
    share, (slopes, level) = min(error @ offer / (offer @ offer), 1), least_squares(np.arange(rows))

    # z = relu(z) − relu(−z)
    rises = np.concatenate([slope * np.diff(own) for slope, own in zip(slopes, knots, strict=True)])
    start_level, (first, last) = level + lows @ slopes, mean.layers
    parts = (
        (np.vstack([first.weight, rises, -rises]), np.append(first.bias, [start_level, -start_level])),
        (np.hstack([(1 - share) * last.weight, [[share, -share]]]), (1 - share) * last.bias),
    )
    return replace(mean, layers=[Layer(*(x.astype(np.float32) for x in part)) for part in parts])
