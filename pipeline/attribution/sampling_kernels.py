"""The compiled loop behind `sampling`."""

import numpy as np

from ..base.compiled import kernel


@kernel()
def first_layer_along(
    rows: np.ndarray,  # (rows, players, units): each player's term
    from_rows: np.ndarray,  # (rows, units): the first layer's results
    partners: np.ndarray,  # (orders, players, units)
    from_partners: np.ndarray,  # (orders, units)
    orders: np.ndarray,  # (orders, players)
    results: np.ndarray,  # (orders, sides, players + 1, rows, units), to be filled
) -> None:
    """The first layer's results on each beginning of each order, and on its complement.

    With one side in place of two, it holds the first's ReLU minus the second's.
    """
    zero, units = rows.dtype.type(0), rows.shape[2]
    moved = np.empty_like(from_rows)  # how far the players so far have moved the results
    for order in range(len(orders)):
        for row in range(len(rows)):
            for unit in range(units):
                moved[row, unit] = zero
        for length in range(orders.shape[1] + 1):
            if length:
                player = orders[order, length - 1]
                for row in range(len(rows)):
                    for unit in range(units):
                        moved[row, unit] += rows[row, player, unit] - partners[order, player, unit]
            for row in range(len(rows)):
                for unit in range(units):
                    inside = from_partners[order, unit] + moved[row, unit]
                    outside = from_rows[row, unit] - moved[row, unit]
                    if results.shape[1] == 1:
                        difference = (inside if inside > zero else zero) - (
                            outside if outside > zero else zero
                        )
                        results[order, 0, length, row, unit] = difference
                    else:
                        results[order, 0, length, row, unit] = inside
                        results[order, 1, length, row, unit] = outside
