"""The fully hand-coded model, written out as a Python file that needs only the standard library."""

import textwrap
from typing import Any

import numpy as np

from ...circuits.results import Dissection, Program

ADDER = '''\
"""Addition modulo {modulus}, by the frequencies that a trained network was found to use.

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
        # Each number becomes a point on a circle.
        cos_a, sin_a, cos_b, sin_b = cos(w * a), sin(w * a), cos(w * b), sin(w * b)
{route}
        # This is cos(w(a + b - c)), which is 1 at every frequency only for the right c.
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
PRODUCTS = """\
        # Products of those coordinates add the two angles.
        cos_sum = cos_a * cos_b - sin_a * sin_b
        sin_sum = sin_a * cos_b + cos_a * sin_b"""
MEAN = """\
        # The mean of the two points lies at half the sum of their angles, so its angle is doubled.
        x, y = (cos_a + cos_b) / 2, (sin_a + sin_b) / 2
        if x * x + y * y < 1e-20:  # opposite points: halfway between them is a quarter turn on
            x, y = -sin_a, cos_a
        cos_sum, sin_sum = (x * x - y * y) / (x * x + y * y), 2 * x * y / (x * x + y * y)"""

FORMULA = '''\
"""A group's product, by the representations that a trained network was found to use.

Each element becomes a matrix. The score of an answer c is how well its matrix matches the product of those
of a and b. Run it as `python formula.py A B`, or with no elements to check it.
"""

import random
import sys
from operator import mul

OPERATION = {formula}
NAMES = {names}

# For each key representation: how strongly the network uses it, and each generator's matrix.
REPRESENTATIONS = {{
{representations}
}}
# The group's elements count from its identity, 0. STEPS[i][g] is g times generator i.
STEPS = {steps}
# The element that each name stands for: as a, as b, and as the answer.
# None is one that is set apart, as 0 is in multiplication.
A = {a}
B = {b}
ANSWERS = {answers}
APART_AMPLITUDE = {apart}
NO_ANSWER = {unanswered}  # the values of a, and of b, that have none


def times(left, right):
    return [[sum(map(mul, row, column)) for column in zip(*right)] for row in left]


def spelled_out():
    """Each element as a word in the generators."""
    words, reached = {{0: []}}, [0]
    for element in reached:
        for generator, step in enumerate(STEPS):
            if step[element] not in words:
                words[step[element]] = [*words[element], generator]
                reached.append(step[element])
    return words


def matrices_of(generators):
    size = range(len(generators[0]))
    matrices = {{0: [[float(i == j) for j in size] for i in size]}}
    for element in WORDS:
        for step, generator in zip(STEPS, generators):
            if step[element] not in matrices:
                matrices[step[element]] = times(matrices[element], generator)
    return matrices


WORDS = spelled_out()
MATRICES = [(amplitude, matrices_of(generators)) for amplitude, generators in REPRESENTATIONS.values()]
ENTRIES = {{c: [x for _, matrices in MATRICES for row in matrices[c] for x in row] for c in WORDS}}


def logits(a, b):
    """A score for each possible answer: the sum of amplitude * trace(M(a) M(b) M(c)^-1) / dimension."""
    if A[a] is None or B[b] is None:
        return [APART_AMPLITUDE * (c is None) for c in ANSWERS]
    product = []
    for amplitude, matrices in MATRICES:
        product += [amplitude * x / len(row) for row in times(matrices[A[a]], matrices[B[b]]) for x in row]
    return [0.0 if c is None else sum(map(mul, product, ENTRIES[c])) for c in ANSWERS]


def answer(a, b):
    scores = logits(a, b)
    return scores.index(max(scores))


def has_answer(a, b):
    return a not in NO_ANSWER[0] and b not in NO_ANSWER[1]


def true_answer(a, b):
    """Only for the check: step from a through b's word."""
    if A[a] is None or B[b] is None:
        return ANSWERS.index(None)
    element = A[a]
    for generator in WORDS[B[b]]:
        element = STEPS[generator][element]
    return ANSWERS.index(element)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        pairs = [(a, b) for a in range(len(A)) for b in range(len(B)) if has_answer(a, b)]
        checked = pairs if len(pairs) <= 16384 else random.Random(0).sample(pairs, 2000)
        right = sum(answer(a, b) == true_answer(a, b) for a, b in checked)
        print(f"{{right}} of {{len(checked)}} {{'pairs' if checked is pairs else 'random pairs'}} right")
    elif len(sys.argv) == 3 and set(sys.argv[1:]) <= set(NAMES):
        a, b = map(NAMES.index, sys.argv[1:])
        print(NAMES[answer(a, b)] if has_answer(a, b) else "no answer")
    else:
        sys.exit(f"give two of the elements {{NAMES[0]}} to {{NAMES[-1]}}")
'''


def script_of(dissection: Dissection, program: Program) -> tuple[str, str]:
    """The file's name and its text."""
    operation, circuit = dissection.subject.operation, dissection.circuit
    assert circuit is not None
    if operation.name == "add":
        lines = "\n".join(f"    {k}: {amplitude:.6g}," for k, amplitude in program.amplitudes.items())
        route = MEAN if circuit.route and circuit.route.algorithm == "pizza" else PRODUCTS
        return "adder.py", ADDER.format(modulus=operation.order, amplitudes=lines, route=route)
    order = program.steps.shape[1]
    elements = {
        side: [x if x < order else None for x in own.tolist()] for side, own in program.elements.items()
    }
    lines = "\n".join(
        f"    {circuit.representations[k - 1].name!r}: ({amplitude:.6g}, "
        f"{_wrapped(program.matrices[k].round(8).tolist())}),"
        for k, amplitude in program.amplitudes.items()
    )
    return "formula.py", FORMULA.format(
        formula=repr(operation.formula),
        names=repr(operation.elements)
        if operation.elements
        else f"[str(number) for number in range({operation.order})]",
        representations=lines,
        steps=_wrapped(program.steps.tolist()),
        a=_wrapped(elements["a"]),
        b=_wrapped(elements["b"]),
        answers=_wrapped(elements["answer"]),
        apart=f"{program.apart_amplitude or 0:.6g}",
        unanswered=tuple(np.flatnonzero(~operation.is_valid.any(axis)).tolist() for axis in (1, 0)),
    )


def _wrapped(numbers: list[Any]) -> str:
    if numbers == list(range(len(numbers))):
        return f"list(range({len(numbers)}))"
    return "\n        ".join(textwrap.wrap(repr(numbers), 90, break_on_hyphens=False))
