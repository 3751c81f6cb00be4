"""Coalition games and their solver. A coalition is a bit mask: bit i is set if player i is in it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from ..base.errors import GlassnetError


@dataclass(frozen=True)
class Game[Player: Hashable]:
    """Players, and the value of every coalition of them."""

    players: tuple[Player, ...]
    values: np.ndarray  # (2 ** players,), by bit mask

    def __post_init__(self) -> None:
        if len(set(self.players)) < len(self.players):
            raise GlassnetError(f"the players {self.players} repeat a name; give each its own")
        if self.values.shape != (2 ** len(self.players),):
            raise GlassnetError(f"{len(self.players)} players need {2 ** len(self.players)} coalition values")

    @staticmethod
    def from_function(
        players: Iterable[Player], value: Callable[[tuple[Player, ...]], float]
    ) -> Game[Player]:
        """Call `value` once on each coalition, given as a tuple in the order of `players`."""
        named = tuple(players)
        coalitions = (
            tuple(player for bit, player in enumerate(named) if mask >> bit & 1)
            for mask in range(2 ** len(named))
        )
        return Game(named, np.array([float(value(coalition)) for coalition in coalitions]))

    @staticmethod
    def from_table(table: Mapping[Any, float]) -> Game[Any]:
        """A key lists a coalition's players: a tuple, or a string with one letter for each."""
        by_members = {frozenset(coalition): value for coalition, value in table.items()}
        if len(by_members) < len(table):
            raise GlassnetError("the table lists a coalition twice, in different orders; keep one")

        def look_up(coalition: tuple[Any, ...]) -> float:
            if frozenset(coalition) not in by_members:
                raise GlassnetError(f"the table has no value for the coalition {coalition}; add one")
            return by_members[frozenset(coalition)]

        return Game.from_function(dict.fromkeys(player for key in table for player in key), look_up)


def solve[Player: Hashable](game: Game[Player]) -> dict[Player, float]:
    """Each player's Shapley value."""
    return dict(zip(game.players, solve_table(game.values).tolist(), strict=True))


def solve_table(values: np.ndarray) -> np.ndarray:
    """Shapley values (..., players) of the games whose coalition values are (..., 2 ** players)."""
    masks = np.arange(values.shape[-1])
    return np.einsum("...s,si->...i", values, value_weights(masks, int(masks[-1]).bit_length()))


def members(masks: np.ndarray, players: int) -> np.ndarray:
    """(coalitions, players): 1 where the player is in the coalition, else 0."""
    return masks[:, None] >> np.arange(players) & 1


def joining_chances(players: int) -> np.ndarray:
    """By size: the chance that a given coalition is just what precedes a player in a random order.

    Zeros follow for the sizes that cannot occur, which the indices -1 and -2 reach too.
    """
    return np.array([1 / (players * comb(players - 1, size)) for size in range(players)] + [0.0, 0.0])


def value_weights(masks: np.ndarray, players: int) -> np.ndarray:
    """(coalitions, players): what each coalition's value counts for in each Shapley value.

    The values are linear in the game, so a table too large to hold is solved block by block.
    """
    inside = members(masks, players)
    others = inside.sum(axis=1)[:, None] - inside
    return (2 * inside - 1) * joining_chances(players)[others]


def pair_weights(masks: np.ndarray, players: int) -> np.ndarray:
    """(coalitions, players, players): the same for the Shapley interaction index; zero on the diagonal."""
    inside = members(masks, players)
    of_pair = inside[:, :, None] + inside[:, None, :]
    others = inside.sum(axis=1)[:, None, None] - of_pair
    return np.where(of_pair == 1, -1.0, 1.0) * joining_chances(players - 1)[others] * (1 - np.eye(players))


def split_values(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """shap's convention: a pair's index is halved between its two cells, and the diagonal holds the rest."""
    halves = (pairs + pairs.swapaxes(-1, -2)) / 4
    return halves + (values - halves.sum(axis=-1))[..., None] * np.eye(values.shape[-1])
