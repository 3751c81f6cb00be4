"""Find the group in a table of answers, under any numbering of inputs and answers, and mend a few errors."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Int

from ..modular.groups import MIN_ORDER, Table, group_table
from ..modular.pair_model import Side
from .representations import Group

# Elements that associate with all pairs form a subgroup, so each try finds a fault at least half the time.
ASSOCIATIVITY_TRIES = 48
VOTES, ROUNDS = 15, 5


@dataclass(frozen=True, eq=False)
class Structure:
    """answers[a[g], b[h]] is answer[g·h], where a, b and answer are the `tokens` of the group's elements.

    One token on each side may be set apart, like the zero of multiplication: it makes the answer its own.
    """

    group: Group
    tokens: dict[Side, Int[np.ndarray, " element"]]
    size: int  # of the table

    def elements(self, side: Side) -> Int[np.ndarray, " token"]:
        """The group's element for each token. The one set apart gets the number after the last."""
        elements = np.full(self.size, len(self.group))
        elements[self.tokens[side]] = np.arange(len(self.group))
        return elements

    @property
    def sets_one_apart(self) -> bool:
        return len(self.group) < self.size


def plain_numbers(p: int) -> Structure:
    """That of addition. A model of no group is described in its waves too."""
    return Structure(Group(group_table("C", p)), dict.fromkeys(("a", "b", "answer"), np.arange(p)), p)


def find_structure(answers: Table) -> Structure | None:
    """For multiplication and division modulo a prime, the elements found are the discrete logarithms."""
    rows, columns = (np.flatnonzero(_varies(x)) for x in (answers, answers.T))
    inside, n = answers[np.ix_(rows, columns)], len(rows)
    if n < max(MIN_ORDER, len(answers) - 1) or not _is_latin(inside):
        return None
    outside = answers.copy()
    outside[np.ix_(rows, columns)] = -1
    if np.isin(outside, inside).any():
        return None
    # With one row and one column taken as the identity's, each row and column is named by its answer there.
    is_identity = (inside == columns).all(1) & (rows == inside.T).all(1)
    base = int(is_identity.argmax())
    symbols = np.array(sorted(inside[base], key=lambda x: (x != inside[base, base], x)))
    number = np.zeros(len(answers), int)
    number[symbols] = np.arange(n)
    a, b = np.argsort(number[inside[:, base]]), np.argsort(number[inside[base]])
    table = number[inside[np.ix_(a, b)]]
    tried = np.random.default_rng(0).permutation(n)[:ASSOCIATIVITY_TRIES]
    if not all(np.array_equal(table[table[:, g]], table[:, table[g]]) for g in tried):
        return None
    group, order = Group(table), np.arange(n)
    if group.is_cyclic:
        group, order = Group(group_table("C", n)), _powers(table, int(group.orders.argmax()))
    return Structure(
        group, {"a": rows[a][order], "b": columns[b][order], "answer": symbols[order]}, len(answers)
    )


def _varies(answers: Table) -> np.ndarray:
    return ((answers >= 0) & (answers != answers.max(1, keepdims=True))).any(1)


def _is_latin(square: Table) -> bool:
    """Whether every row and column holds the same answers, once each."""
    symbols = np.unique(square)
    fits = square.shape == (len(symbols),) * 2 and symbols[0] >= 0
    return fits and all((np.sort(x) == symbols).all() for x in (square, square.T))


def _powers(table: Table, generator: int) -> np.ndarray:
    powers = [0]
    while len(powers) < len(table):
        powers.append(table[powers[-1], generator])
    return np.array(powers)


def nearest_group_table(answers: Table) -> Table | None:
    """A group's table, in the same numbering, that most of the answers agree with."""
    random, table = np.random.default_rng(0), answers
    for attempt in range(ROUNDS + 1):
        if find_structure(table):
            return table
        votes = np.stack([table, *(_shifted(table, random) for _ in range(VOTES))], axis=-1)
        table = torch.from_numpy(votes).mode().values.numpy()
        if (table == answers).mean() < 0.5:
            break
        if attempt and not find_structure(table):
            table = _with_every_row(_with_every_row(table, answers, random).T, answers.T, random).T
    return None


def _with_every_row(table: Table, answers: Table, random: np.random.Generator) -> Table:
    """Votes cannot mend a row that is wrong throughout. But as permutations, rows r, s, t give r·s⁻¹·t."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    made = [table[r][np.argsort(table[s])][table] for r, s in random.integers(len(table), size=(VOTES, 2))]
    rows, counts = np.unique(np.vstack([table, *made]), axis=0, return_counts=True)
    if (counts > VOTES // 3).sum() != len(table):
        return table
    rows = rows[counts > VOTES // 3]
    return rows[linear_sum_assignment([(rows == own).sum(1) for own in answers], maximize=True)[1]]


def _shifted(table: Table, random: np.random.Generator) -> Table:
    """In a group, ab = (ag)(g⁻¹b). So every cell has a twin with the same answer in another row."""
    n = len(table)
    row, column, other_row = random.integers(n, size=3)

    def places(line: np.ndarray) -> np.ndarray:
        found = np.arange(n)
        found[line] = np.arange(n)
        return found

    in_other_row = places(table[other_row])
    in_other_column = places(table[:, in_other_row[table[row, column]]])
    return table[np.ix_(in_other_column[table[:, column]], in_other_row[table[row]])]
