"""The compiled loops behind `RampAffine`. Every array's first axis is the start.

Input i has the ramps from `edges[i]` up to `edges[i + 1]`. For each ramp, `facts` holds its mean, the clipped
value's rise along it, where it starts, and its width. Weights are (input + ramp, unit).
"""

import numpy as np
from numba import prange

from ..base.compiled import ParallelKernel


@ParallelKernel
def look_up(
    weights: np.ndarray,
    biases: np.ndarray,  # (1, unit)
    columns: np.ndarray,  # how many inputs are not padding
    edges: np.ndarray,
    facts: np.ndarray,
    height: float,
    most: int,  # ramps of one input
    inputs: np.ndarray,  # (row, input)
    ramps: np.ndarray,  # to be filled: the ramp on which each (input, row) lies,
    shares: np.ndarray,  # how far along it,
    outputs: np.ndarray,  # and (row, unit)
) -> None:
    rows, units = outputs.shape[1:]
    for start in prange(len(inputs)):
        weight, output, count, base = weights[start], outputs[start], columns[start], biases[start, 0].copy()
        means, rises, starts, widths = facts[start, 0], facts[start, 1], facts[start, 2], facts[start, 3]
        below, along = np.empty((most + 1, units), np.float32), np.empty((most, units), np.float32)
        below[0].fill(0)
        output.fill(0)
        for column in range(count):
            first, found, share = edges[start, column], ramps[start, column], shares[start, column]
            for row in range(rows):
                found[row], share[row] = 0, inputs[start, row, column]
            for place in range(edges[start, column + 1] - first):
                ramp = np.uint64(first + place)
                rise, mean, knot, bend = rises[ramp], means[ramp], starts[ramp], weight[count + first + place]
                for unit in range(units):
                    step = rise * weight[column, unit] + height * bend[unit]
                    along[place, unit], below[place + 1, unit] = step, below[place, unit] + step
                    base[unit] -= mean * step
                for row in range(rows if place else 0):
                    found[row] += share[row] >= knot
            for row in range(rows):
                own = found[row]
                part = (share[row] - starts[first + own]) / widths[first + own]
                share[row] = part = min(max(part, np.float32(0)), np.float32(1))
                for unit in range(units):
                    output[row, unit] += below[own, unit] + part * along[own, unit]
        for row in range(rows):
            for unit in range(units):
                output[row, unit] += base[unit]


@ParallelKernel
def gather_gradient(
    weights: np.ndarray,  # to be filled with their gradient, like `biases`
    biases: np.ndarray,
    columns: np.ndarray,
    edges: np.ndarray,
    facts: np.ndarray,
    height: float,
    most: int,  # ramps of one input
    ramps: np.ndarray,
    shares: np.ndarray,
    gradients: np.ndarray,  # (row, unit)
) -> None:
    rows, units = gradients.shape[1:]
    for start in prange(len(gradients)):
        weight, total, gradient, count = weights[start], biases[start, 0], gradients[start], columns[start]
        whole, partial = np.empty((most, units), np.float32), np.empty((most, units), np.float32)
        total.fill(0)
        for row in range(rows):
            for unit in range(units):
                total[unit] += gradient[row, unit]
        for column in range(count):
            first, length = edges[start, column], edges[start, column + 1] - edges[start, column]
            whole[:length].fill(0)
            partial[:length].fill(0)
            for row in range(rows):
                own, part = ramps[start, column, row], shares[start, column, row]
                for unit in range(units):
                    whole[own, unit] += gradient[row, unit]
                    partial[own, unit] += part * gradient[row, unit]
            beyond, direct = total.copy(), weight[column]  # from the rows that have passed the whole ramp
            direct.fill(0)
            for place in range(length):
                mean, rise = facts[start, 0, first + place], facts[start, 1, first + place]
                bend = weight[count + first + place]
                for unit in range(units):
                    beyond[unit] -= whole[place, unit]
                    slope = beyond[unit] + partial[place, unit] - mean * total[unit]
                    bend[unit] = height * slope
                    direct[unit] += rise * slope
