"""The compiled loops behind `relu`. Unsigned indices spare numba's check for negative ones."""

import numpy as np
from numba import uint64

from ..base.compiled import kernel


@kernel()
def mean_relu(rows: np.ndarray, background: np.ndarray, bias: float, leak: float, means: np.ndarray) -> None:
    """means[s, x] = mean over r of leaky_relu(bias + rows[s, x] + background[s, r]), sorted along r."""
    count = background.shape[1]
    tails = np.empty(count + 1)  # sums from each place to the end
    places = np.empty(rows.shape[1], np.uint64)
    for coalition in range(len(rows)):
        own, ascending = rows[coalition], background[coalition]
        total = tails[count] = 0.0
        for place in range(count):
            total += ascending[uint64(count - 1 - place)]
            tails[uint64(count - 1 - place)] = total

        # Every row's binary search advances together, without branches, so the processor overlaps them.
        for row in range(len(own)):
            places[row] = 0
        span = count
        while span > 1:
            stride = uint64(span >> 1)
            for row in range(len(own)):
                places[row] += stride * uint64(ascending[places[row] + stride] + own[row] < -bias)
            span -= span >> 1

        for row in range(len(own)):
            shift = own[row] + bias
            first_on = places[row] + uint64(ascending[places[row]] + shift < 0)
            positive = tails[first_on] + shift * (count - np.int64(first_on))
            means[coalition, row] = (leak * (total + shift * count) + (1 - leak) * positive) / count


@kernel()
def _sort_sums(steps: np.ndarray, sums: np.ndarray, masks: np.ndarray) -> int:
    """Every subset's sum in ascending order, with its bit mask. Returns which of the two rows holds them."""
    sums[0, 0], masks[0, 0], total = 0.0, 0, 0.0
    for bit in range(len(steps)):
        old_sums, old_masks = sums[bit & 1], masks[bit & 1]
        new_sums, new_masks = sums[~bit & 1], masks[~bit & 1]
        step, count = steps[bit], 1 << bit
        total += step
        # Merge the subsets without the new player and those with it. The upper half mirrors the lower.
        without = joined = uint64(0)
        for place in range(count):
            stays, moves = old_sums[without], old_sums[joined] + step
            lower = stays <= moves
            value = stays if lower else moves
            mask = old_masks[without if lower else joined] | (0 if lower else count)
            without += uint64(lower)
            joined += uint64(not lower)
            mirror = uint64(2 * count - 1 - place)
            new_sums[place], new_masks[place] = value, mask
            new_sums[mirror], new_masks[mirror] = total - value, mask ^ (2 * count - 1)
    return len(steps) & 1


@kernel()
def meet_in_the_middle(
    starts: np.ndarray, steps: np.ndarray, by_size: np.ndarray, sizes: np.ndarray, values: np.ndarray
) -> None:
    """Write into the zeros `values` the Shapley values of the games S -> relu(start + sum of steps in S).

    Up to a shift common to all players, a value is the sum of by_size[|S|] * game(S) over the coalitions S
    that hold the player. A coalition joins a subset of each half of the players, and as one half's sum rises,
    the other half's subsets switch the unit on one after another.
    """
    players = steps.shape[1]
    edges = (0, players // 2, players)
    sums, masks = np.empty((2, 2, len(sizes))), np.empty((2, 2, len(sizes)), np.uint32)
    by_mask, running = np.empty(len(sizes)), np.empty((2, players))
    for game in range(len(starts)):
        start = lowest = highest = starts[game]
        for player in range(players):
            step = steps[game, player]
            lowest += step if step < 0 else 0.0
            highest += step if step > 0 else 0.0
        if lowest >= 0 or highest <= 0:  # no coalition switches the unit
            for player in range(players):
                values[game, player] = steps[game, player] if lowest >= 0 else 0.0
            continue

        for side in range(2):
            _sort_sums(steps[game, edges[side] : edges[side + 1]], sums[side], masks[side])
        end = lowest + highest - start
        surplus = (start if start > 0 else 0.0) - (end if end > 0 else 0.0)
        for side in range(2):
            own = edges[side + 1] - edges[side]
            other = players - own
            own_sums, own_masks = sums[side, own & 1], masks[side, own & 1]
            other_sums, other_masks = sums[1 - side, other & 1], masks[1 - side, other & 1]
            for size in range(own + 1):
                running[0, size] = running[1, size] = 0.0
            waiting = (1 << other) - 1
            for place in range(1 << own):
                level = start + own_sums[place]
                while waiting >= 0 and level + other_sums[uint64(waiting)] > 0:
                    joining, more = other_sums[uint64(waiting)], sizes[other_masks[uint64(waiting)]]
                    for size in range(own + 1):
                        weight = by_size[uint64(size + more)]
                        running[0, size] += weight
                        running[1, size] += weight * joining
                    waiting -= 1
                own_size = sizes[own_masks[place]]
                by_mask[own_masks[place]] = level * running[0, own_size] + running[1, own_size]
            for bit in range(own - 1, -1, -1):
                held = 0.0
                for mask in range(1 << bit):
                    upper = by_mask[uint64(mask + (1 << bit))]
                    held += upper
                    by_mask[mask] += upper
                values[game, edges[side] + bit] = held
                surplus += held
        for player in range(players):
            values[game, player] -= surplus / players
