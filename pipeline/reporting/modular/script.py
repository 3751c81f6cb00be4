"""The fully hand-coded model, written out as a Python file that needs only the standard library."""

SCRIPT = '''\
"""Addition modulo {modulus}, by the algorithm that a trained transformer was found to use.

Run it as `python adder.py 17 25`, or with no numbers to check every pair.
"""

import sys
from math import cos, pi, sin

P = {modulus}

# The network's key frequencies k, and how strongly it uses each. Nothing else was learned.
AMPLITUDES = {{
{amplitudes}
}}


def logits(a, b):
    """A score for each possible answer c. Note that a and b are never added."""
    scores = [0.0] * P
    for k, amplitude in AMPLITUDES.items():
        w = 2 * pi * k / P
        # Embedding: each number becomes a point on a circle.
        cos_a, sin_a, cos_b, sin_b = cos(w * a), sin(w * a), cos(w * b), sin(w * b)
        # Attention and MLP: products of those coordinates add the two angles.
        cos_sum = cos_a * cos_b - sin_a * sin_b
        sin_sum = sin_a * cos_b + cos_a * sin_b
        # Unembedding: this is cos(w(a + b - c)), which is 1 at every frequency only for the right c.
        for c in range(P):
            scores[c] += amplitude * (cos_sum * cos(w * c) + sin_sum * sin(w * c))
    return scores


def add(a, b):
    scores = logits(a, b)
    return scores.index(max(scores))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(add(int(sys.argv[1]), int(sys.argv[2])))
    else:
        right = sum(add(a, b) == (a + b) % P for a in range(P) for b in range(P))
        print(f"{{right}} of {{P * P}} pairs right")
'''


def adder_script(modulus: int, amplitudes: dict[int, float]) -> str:
    lines = "\n".join(f"    {k}: {amplitude:.6g}," for k, amplitude in amplitudes.items())
    return SCRIPT.format(modulus=modulus, amplitudes=lines)
