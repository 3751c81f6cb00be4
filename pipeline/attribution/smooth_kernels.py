"""The compiled loops behind `smooth`."""

import numpy as np

from ..base.compiled import kernel

LANES = 32  # games solved side by side, which the compiler spreads over whatever vectors the processor has
# What is kept for each player: the first term's angle, this term's angle, a running product, and its value.
FIRST_COS, FIRST_SIN, COS, SIN, REAL, IMAGINARY, VALUE, FIELDS = range(8)


@kernel()
def mean_series(
    row_cos: np.ndarray,
    row_sin: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
    amplitudes: np.ndarray,
    means: np.ndarray,
) -> None:
    """means[s, x] = mean over r of Re(sum over k of amplitudes[k] exp(i k (angle[s, x] + angle[s, r])))."""
    rows, count = means.shape[1], cos.shape[1]
    pooled = np.empty_like(amplitudes)
    real, imaginary = np.empty(max(rows, count)), np.empty(max(rows, count))
    for s in range(len(means)):
        for r in range(count):
            real[r], imaginary[r] = 1.0, 0.0
        for term in range(len(amplitudes)):
            real_sum = imaginary_sum = 0.0
            for r in range(count):
                a, b = real[r], imaginary[r]
                real_sum, imaginary_sum = real_sum + a, imaginary_sum + b
                real[r], imaginary[r] = a * cos[s, r] - b * sin[s, r], a * sin[s, r] + b * cos[s, r]
            pooled[term] = amplitudes[term] * complex(real_sum / count, imaginary_sum / count)

        for x in range(rows):
            real[x] = imaginary[x] = 0.0
        for term in range(len(amplitudes) - 1, -1, -1):  # Horner's rule
            amplitude = pooled[term]
            for x in range(rows):
                a, b = real[x], imaginary[x]
                real[x] = a * row_cos[s, x] - b * row_sin[s, x] + amplitude.real
                imaginary[x] = a * row_sin[s, x] + b * row_cos[s, x] + amplitude.imag
        for x in range(rows):
            means[s, x] = real[x]


@kernel()
def solve_series(
    cosines: np.ndarray, sines: np.ndarray, amplitudes: np.ndarray, quadrature: np.ndarray, values: np.ndarray
) -> None:
    """Write into `values` (games, players) the Shapley values of a Fourier series of each game's sum.

    The angles, at the first frequency, are half of each player's step and, last, the game's middle.
    A term with amplitude A gives player j the value

        Re(2i A exp(i middle)) sin(j) * integral over [0, 1] of Re(prod over l != j of cos(l) + i t sin(l)) dt
    """
    games, players = values.shape
    # One array with a fixed inner shape lets the compiler prove that the lanes do not overlap.
    state = np.zeros((players + 1, FIELDS, LANES))
    for first in range(0, games, LANES):
        used = min(LANES, games - first)
        for lane in range(used):
            for j in range(players + 1):
                state[j, FIRST_COS, lane] = cosines[first + lane, j]
                state[j, FIRST_SIN, lane] = sines[first + lane, j]
                state[j, COS, lane], state[j, SIN, lane], state[j, VALUE, lane] = 1.0, 0.0, 0.0

        for term in range(1, len(amplitudes)):
            for j in range(players + 1):
                for lane in range(LANES):
                    cos, sin = state[j, COS, lane], state[j, SIN, lane]
                    state[j, COS, lane] = cos * state[j, FIRST_COS, lane] - sin * state[j, FIRST_SIN, lane]
                    state[j, SIN, lane] = sin * state[j, FIRST_COS, lane] + cos * state[j, FIRST_SIN, lane]

            for node in range(len(quadrature)):
                t, amplitude = quadrature[node, 0], -2 * quadrature[node, 1] * amplitudes[term]
                for lane in range(LANES):
                    cos, sin = state[players, COS, lane], state[players, SIN, lane]
                    state[players, REAL, lane] = amplitude.real * sin + amplitude.imag * cos
                    state[players, IMAGINARY, lane] = 0.0
                for lane in range(LANES):
                    state[0, REAL, lane], state[0, IMAGINARY, lane] = 1.0, 0.0
                # On the way up, each player receives the product over those before it.
                for j in range(players - 1):
                    for lane in range(LANES):
                        cos, sin = state[j, COS, lane], t * state[j, SIN, lane]
                        real, imaginary = state[j, REAL, lane], state[j, IMAGINARY, lane]
                        state[j + 1, REAL, lane] = real * cos - imaginary * sin
                        state[j + 1, IMAGINARY, lane] = real * sin + imaginary * cos
                # On the way down, that meets the product over those after it, which then takes its place.
                for j in range(players - 1, -1, -1):
                    for lane in range(LANES):
                        cos, sin = state[j, COS, lane], state[j, SIN, lane]
                        real, imaginary = state[j + 1, REAL, lane], state[j + 1, IMAGINARY, lane]
                        others = real * state[j, REAL, lane] - imaginary * state[j, IMAGINARY, lane]
                        state[j, VALUE, lane] += sin * others
                        state[j, REAL, lane] = real * cos - imaginary * (t * sin)
                        state[j, IMAGINARY, lane] = real * (t * sin) + imaginary * cos

        for lane in range(used):
            for j in range(players):
                values[first + lane, j] = state[j, VALUE, lane]
