from itertools import permutations

import numpy as np
import pytest

from glassnet.attribution.games import Game, pair_weights, solve, solve_table, split_values
from glassnet.base.errors import GlassnetError

COALITIONS = ["", "A", "B", "C", "AB", "AC", "BC", "ABC"]


def solve_interactions(values):
    masks = np.arange(values.shape[-1])
    pairs = np.einsum("...s,sij->...ij", values, pair_weights(masks, int(masks[-1]).bit_length()))
    return split_values(solve_table(values), pairs)


@pytest.mark.parametrize(
    ("prices", "expected"),
    [
        ([100, 150, 140, 160, 180, 190, 200, 250], {"A": 45, "B": 45, "C": 60}),
        ([100, 80, 50, 130, 40, 90, 80, 90], {"A": -35 / 3, "B": -95 / 3, "C": 100 / 3}),
    ],
)
def test_the_flats_worked_by_hand(prices, expected):
    game = Game.from_table(dict(zip(COALITIONS, prices, strict=True)))
    assert solve(game) == pytest.approx(expected)


def test_the_scarce_glove_is_worth_four_times_a_common_one():
    game = Game.from_function(["left", "right", "spare"], lambda held: "left" in held and len(held) > 1)
    assert solve(game) == pytest.approx({"left": 2 / 3, "right": 1 / 6, "spare": 1 / 6})


@pytest.mark.parametrize("players", [1, 2, 5])
def test_values_are_mean_gains_over_all_orders(players):
    tables = np.random.default_rng(0).normal(size=(3, 2**players))
    orders = list(permutations(range(players)))
    expected = np.zeros((3, players))
    for order in orders:
        mask = 0
        for player in order:
            expected[:, player] += (tables[:, mask | 1 << player] - tables[:, mask]) / len(orders)
            mask |= 1 << player
    np.testing.assert_allclose(solve_table(tables), expected, atol=1e-12)
    np.testing.assert_allclose(solve_interactions(tables).sum(axis=-1), expected, atol=1e-12)


def test_a_pairs_bonus_is_halved_between_its_two_cells():
    game = Game.from_function("ABC", lambda held: 3 * ("C" in held) + 10 * ("A" in held and "B" in held))
    np.testing.assert_allclose(solve_interactions(game.values), [[0, 5, 0], [5, 0, 0], [0, 0, 3]], atol=1e-12)


@pytest.mark.parametrize(
    ("table", "cause"),
    [({"": 0, "A": 1, "B": 2}, "no value for"), ({"": 0, "A": 1, "B": 2, "AB": 3, "BA": 4}, "twice")],
)
def test_a_faulty_table_is_refused(table, cause):
    with pytest.raises(GlassnetError, match=cause):
        Game.from_table(table)
