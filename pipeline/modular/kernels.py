"""The per-pair work of the folded step on the CPU: forward, loss and backward, a block of pairs at a time.

The arrays named `scores`, `values`, `constant` and `W_L` are `folding.Tables`; `d_x` is the gradient of `x`.
Each of `rows` is a pair: the table's rows for a and for b, and the answer.
"""

import math

import numpy as np
from numba import prange

from ..base.compiled import ParallelKernel, kernel
from .tiles import TILE_ROWS, multiply

BLOCK = 12 * TILE_ROWS
ZERO, ONE = np.float32(0), np.float32(1)
# Anything below e⁻³⁰ of the leading term is lost in a float32 sum, and would later turn denormal and slow.
LOWEST_EXPONENT = np.float32(-30)
LN_2_HIGH, LN_2_LOW = np.float32(0.693359375), np.float32(math.log(2) - 0.693359375)
EXP_SERIES = tuple(np.float32(1 / math.factorial(n)) for n in range(7, -1, -1))


@kernel(fastmath={"contract"})
def exp_of_negative(x: np.float32) -> np.float32:
    """eˣ for x ≤ 0, to float32 precision, in a form that vectorizes (a call to libm does not)."""
    power = np.floor(x * np.float32(1 / math.log(2)) + np.float32(0.5))
    rest = x - power * LN_2_HIGH - power * LN_2_LOW
    series = ZERO
    for coefficient in EXP_SERIES:
        series = series * rest + coefficient
    two_to_the_power = np.int32((np.int32(power) + 127) << 23).view(np.float32)
    return ZERO if x < LOWEST_EXPONENT else series * two_to_the_power


@kernel()
def _forward(
    rows: np.ndarray,
    scores: np.ndarray,
    values: np.ndarray,
    constant: np.ndarray,
    W_L: np.ndarray,
    pattern: np.ndarray,
    mixed: np.ndarray,
) -> None:
    """Fill `pattern` (pair, head, 2) and `mixed` (pair, neurons then logits) for one block."""
    count, neurons = len(rows), len(W_L)
    for n in range(count):
        a, b = rows[n, 0], rows[n, 1]
        for j in range(len(constant)):
            mixed[n, j] = constant[j]
        for head in range(len(values)):
            top = max(scores[a, head], scores[b, head], ZERO)
            to_a, to_b = np.exp(scores[a, head] - top), np.exp(scores[b, head] - top)
            total = to_a + to_b + np.exp(-top)
            to_a, to_b = to_a / total, to_b / total
            pattern[n, head, 0], pattern[n, head, 1] = to_a, to_b
            for j in range(len(constant)):
                mixed[n, j] += to_a * values[head, a, j] + to_b * values[head, b, j]
        for j in range(neurons):
            mixed[n, j] = ZERO if mixed[n, j] < 0 else mixed[n, j]
    multiply(mixed[:count, neurons:], mixed[:count, :neurons], W_L, True)


@kernel()
def _loss_gradient(
    rows: np.ndarray, p: int, weight: float, mixed: np.ndarray, d_mixed: np.ndarray, at: int
) -> None:
    """The gradient of `loss.cross_entropy`, times `weight`. The logits start at column `at`."""
    first = np.uintp(at)  # unsigned indices need no check for wrap-around, which would stop vectorization
    columns = range(first, np.uintp(mixed.shape[1]))
    for n in range(len(rows)):
        answer = at + rows[n, 2]
        right = mixed[n, answer]
        mixed[n, answer] = -np.inf
        for j in range(at + p, mixed.shape[1]):
            mixed[n, j] = -np.inf
        top = np.float32(-np.inf)
        for j in columns:
            top = mixed[n, j] if mixed[n, j] > top else top
        total = ZERO
        for j in columns:
            d_mixed[n, j] = exp_of_negative(mixed[n, j] - top)
            total += d_mixed[n, j]
        wrong = weight / (1 + math.exp(np.float64(right - top)) / float(total))
        wrong = 0.0 if wrong < 1e-24 else wrong
        share = np.float32(wrong / total)
        for j in columns:
            d_mixed[n, j] *= share
        d_mixed[n, answer] = -wrong


@kernel()
def _stablemax_gradient(
    rows: np.ndarray, p: int, weight: float, mixed: np.ndarray, d_mixed: np.ndarray, at: int
) -> None:
    """The same for `loss.stablemax_cross_entropy`. The slope of s is 1 above zero, and s² below."""
    columns = range(np.uintp(at), np.uintp(at + p))
    for n in range(len(rows)):
        answer = at + rows[n, 2]
        for j in columns:
            d_mixed[n, j] = mixed[n, j] + ONE if mixed[n, j] >= 0 else ONE / (ONE - mixed[n, j])
        right, d_mixed[n, answer] = d_mixed[n, answer], ZERO
        wrong = ZERO
        for j in columns:
            wrong += d_mixed[n, j]
        share = np.float32(weight / (right + wrong))
        for j in columns:
            d_mixed[n, j] = share * min(d_mixed[n, j], ONE) ** 2
        d_mixed[n, answer] = -share * wrong / right * min(right, ONE) ** 2


@kernel()
def _backward(
    rows: np.ndarray,
    values: np.ndarray,
    W_L_T: np.ndarray,
    pattern: np.ndarray,
    mixed: np.ndarray,
    d_mixed: np.ndarray,
    d_scores: np.ndarray,
    d_values: np.ndarray,
    d_constant: np.ndarray,
    d_W_L_T: np.ndarray,
) -> None:
    """From the logits' gradient in `d_mixed`, add one block's share to every table's gradient."""
    count, (p, neurons) = len(rows), W_L_T.shape
    d_logits = d_mixed[:count, neurons : neurons + p]
    multiply(d_W_L_T[:p, :neurons], d_logits.T, mixed[:count, :neurons], True)
    multiply(d_mixed[:count, :neurons], d_logits, W_L_T, False)
    for n in range(count):
        a, b = rows[n, 0], rows[n, 1]
        for j in range(neurons):
            d_mixed[n, j] = d_mixed[n, j] if mixed[n, j] > 0 else ZERO
        for j in range(len(d_constant)):
            d_constant[j] += d_mixed[n, j]
        for head in range(len(values)):
            to_a, to_b = pattern[n, head, 0], pattern[n, head, 1]
            d_to_a = d_to_b = ZERO
            for j in range(len(d_constant)):
                d_to_a += d_mixed[n, j] * values[head, a, j]
                d_to_b += d_mixed[n, j] * values[head, b, j]
            for j in range(len(d_constant)):
                d_values[head, a, j] += to_a * d_mixed[n, j]
            for j in range(len(d_constant)):
                d_values[head, b, j] += to_b * d_mixed[n, j]
            mean = to_a * d_to_a + to_b * d_to_b
            d_scores[a, head] += to_a * (d_to_a - mean)
            d_scores[b, head] += to_b * (d_to_b - mean)


@ParallelKernel
def run_cells(
    rows: np.ndarray,
    cells: np.ndarray,
    stablemax: bool,
    scores: np.ndarray,
    values: np.ndarray,
    constant: np.ndarray,
    W_L: np.ndarray,
    W_L_T: np.ndarray,
    d_scores: np.ndarray,
    d_values: np.ndarray,
    d_constant: np.ndarray,
    d_W_L_T: np.ndarray,
    pattern: np.ndarray,
    mixed: np.ndarray,
    d_mixed: np.ndarray,
) -> None:
    """Add the mean loss's gradient over `rows[cells[lane] : cells[lane + 1]]`, for all lanes at once.

    No two lanes may share a table row. The last five arrays have one slice per lane.
    """
    for lane in prange(len(cells) - 1):
        for start in range(cells[lane], cells[lane + 1], BLOCK):
            block = rows[start : min(start + BLOCK, cells[lane + 1])]
            _forward(block, scores, values, constant, W_L, pattern[lane], mixed[lane])
            if stablemax:
                _stablemax_gradient(block, len(W_L_T), 1 / len(rows), mixed[lane], d_mixed[lane], len(W_L))
            else:
                _loss_gradient(block, len(W_L_T), 1 / len(rows), mixed[lane], d_mixed[lane], len(W_L))
            _backward(
                block, values, W_L_T, pattern[lane], mixed[lane], d_mixed[lane],
                d_scores, d_values, d_constant[lane], d_W_L_T[lane],
            )  # fmt: skip
