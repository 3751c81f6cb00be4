import copy
from itertools import combinations, pairwise
from math import factorial

import numpy as np
import pytest
import torch
from torch import nn


@pytest.fixture(autouse=True)
def seeded_weights():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


@pytest.fixture
def network():
    """Builds an MLP whose weights are large enough for its units to bend."""

    def build(*widths, activation=nn.ReLU, end=()):
        layers = []
        for inputs, outputs in pairwise(widths):
            layers += [nn.Linear(inputs, outputs), activation()]
            nn.init.normal_(layers[-2].weight, std=1.5 / inputs**0.5)
        return nn.Sequential(*layers[:-1], *end)

    return build


@pytest.fixture
def tables():
    """Draws rows and a background."""

    def draw(rows, background, columns):
        table = np.random.default_rng(0).normal(0.2, 1.0, (rows + background, columns)).astype(np.float32)
        return table[:rows], table[rows:]

    return draw


@pytest.fixture
def brute_force():
    """Values and interactions straight from their definitions, in float64, sharing no code with glassnet."""

    def solve(model, rows, background, players=None):
        model = copy.deepcopy(model).double().eval()
        players = players or [[column] for column in range(rows.shape[1])]
        count = len(players)
        game = {}
        for size in range(count + 1):
            for coalition in combinations(range(count), size):
                columns = [column for player in coalition for column in players[player]]
                mixed = np.tile(background.astype(float), (len(rows), 1, 1))
                mixed[:, :, columns] = rows[:, None, columns]
                outputs = model(torch.from_numpy(mixed).flatten(0, 1)).detach().numpy()
                game[frozenset(coalition)] = outputs.reshape(len(rows), len(background), -1).mean(axis=1)

        outputs = game[frozenset()].shape[1]
        values, pairs = np.zeros((len(rows), count, outputs)), np.zeros((len(rows), count, count, outputs))
        for S, worth in game.items():
            absent = set(range(count)) - S
            for i in absent:
                gain = game[S | {i}] - worth
                values[:, i] += factorial(len(S)) * factorial(len(absent) - 1) / factorial(count) * gain
                for j in absent - {i}:
                    weight = factorial(len(S)) * factorial(len(absent) - 2) / factorial(count - 1) / 2
                    pairs[:, i, j] += weight * (game[S | {i, j}] - game[S | {j}] - gain)
        pairs[:, range(count), range(count)] = values - pairs.sum(axis=2)
        return values, pairs

    return solve
