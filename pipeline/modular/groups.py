"""The multiplication tables of the named groups. Element 0 is the identity."""

import math
import re
from itertools import combinations, permutations

import numpy as np
from jaxtyping import Int

from ..base.errors import GlassnetError

MIN_ORDER, MAX_ORDER = 3, 720
GROUP_NAME = re.compile(r"([CDAS])_?(\d{1,9})", re.IGNORECASE)

Table = Int[np.ndarray, "a b"]


def order_of(family: str, n: int) -> int:
    arrangements = math.factorial(min(n, 10))  # already far past the limit
    return {"C": n, "D": 2 * n, "A": arrangements // 2, "S": arrangements}[family]


def group_table(family: str, n: int) -> Table:
    """Of the cyclic, dihedral, alternating or symmetric group."""
    if not MIN_ORDER <= order_of(family, n) <= MAX_ORDER:
        raise GlassnetError(
            f"{family}{n} is too small or large: a group has {MIN_ORDER} to {MAX_ORDER} elements"
        )
    if family in "AS":
        return _permutations(n, only_even=family == "A")
    # Element flip·n + turn maps x to ±x + turn.
    flip, turn = np.divmod(np.arange(order_of(family, n)), n)
    return (flip[:, None] ^ flip) * n + (turn[:, None] + (1 - 2 * flip[:, None]) * turn) % n


def _permutations(n: int, *, only_even: bool) -> Table:
    """In dictionary order. The product ab applies b first."""
    orders = np.array([*permutations(range(n))])
    if only_even:
        orders = orders[sum(orders[:, i] > orders[:, j] for i, j in combinations(range(n), 2)) % 2 == 0]
    digits = n ** np.arange(n)[::-1]
    return np.searchsorted(orders @ digits, orders[:, orders] @ digits)
