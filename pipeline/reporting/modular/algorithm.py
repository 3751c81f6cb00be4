"""A model's algorithm, in words, one equation and pictures."""

from collections.abc import Iterator

import numpy as np

from ...circuits.results import Circuit, Dissection, HybridComparison, Program
from ..figures import algorithm
from ..figures.naming import Naming
from ..figures.style import Gallery
from ..report import Block, Equation, WaveDemo
from ..words import listed, share

TITLE = "The algorithm"


def in_a_sentence(dissection: Dissection) -> str:
    count = len(dissection.key)
    if not dissection.has_waves:
        return (
            "It works as if each element were a matrix, so that a product of elements is a product of "
            f"matrices. It uses {count} such way{'s' * (count > 1)} of writing the group, called "
            "representations."
        )
    circles = f"{count} circles, each stepped round at its own frequency" if count > 1 else "a circle"
    route = dissection.circuit and dissection.circuit.route
    is_plain = (
        dissection.group and len(dissection.group.in_order) == 3 and route and route.algorithm == "clock"
    )
    how = "adding" if is_plain else "combining"
    what = "number" if not dissection.subject.operation.elements else "element"
    return f"It works by putting each {what} at an angle on {circles}, and {how} the angles of a and b."


def algorithm_blocks(
    dissection: Dissection, circuit: Circuit, comparison: HybridComparison, gallery: Gallery
) -> Iterator[Block]:
    program, formula, naming = comparison.program, comparison.hybrids[-1], Naming(dissection)
    assert program is not None
    yield from (_waves if dissection.has_waves else _matrices)(dissection, circuit, program, gallery)
    amplitudes = listed((f"{program.amplitudes[k]:.3g}" for k in circuit.key), most=8)
    yield (
        f"The sum runs over the key {naming.many} {listed((naming.mark(k) for k in circuit.key), most=8)}, "
        f"with α = {amplitudes}, fitted to the network's own scores. It gets "
        f"{share(formula.score.accuracy)} of the pairs right, and explains {formula.variance_explained:.0%} "
        "of the variance of those scores."
    )
    yield gallery.add(
        "adding-up",
        algorithm.terms_adding_up(program, naming),
        "The formula's terms for one pair. One alone may be high at many answers, but at the right one they "
        "are all high together.",
    )
    if dissection.group and dissection.has_waves:
        waves = {
            "order": dissection.group.order,
            "amplitudes": [[k, program.amplitudes[k]] for k in algorithm.strongest(program)],
            "names": naming.tokens,
            "places": {side: places.tolist() for side, places in program.elements.items()},
            "example": program.example,
        }
        caption = "Try it. On each circle the angles of a and b add up, which moves that wave's peaks."
        yield WaveDemo("try-it", caption, waves)


def _waves(dissection: Dissection, circuit: Circuit, program: Program, gallery: Gallery) -> Iterator[Block]:
    group, (embedding, *_) = dissection.group, dissection.anatomy.shares.values()
    assert group is not None
    renumbered = (
        f" This operation is addition modulo {group.order} once its elements stand in the group's order, so "
        "x, a, b and c are places in that order."
    )
    yield (
        f"At frequency k, the number x lies k·x/{group.order} of a turn round a circle. Adding two numbers "
        "then adds their angles, and a full turn takes care of the remainder."
        + renumbered
        * (len(group.in_order) < 3)
    )
    yield gallery.add(
        "circles",
        algorithm.circles(circuit, program, Naming(dissection)),
        "Each dot is the vector that the network has learned for one input, and the arrows are the first two "
        f"steps. The key frequencies hold {embedding[np.array(circuit.key) - 1].sum():.0%} of the "
        "embedding's energy.",
    )
    yield (
        "The network scores each possible answer c by how near its angle is to that of a + b, on all the "
        "circles together:"
    )
    yield Equation(f"score(c) = Σ αₖ · cos(2πk · (a + b − c) / {group.order})")


def _matrices(
    dissection: Dissection, circuit: Circuit, program: Program, gallery: Gallery
) -> Iterator[Block]:
    yield (
        "A representation ρ gives each element a matrix, so that ρ(a)·ρ(b) = ρ(ab). When c is the right "
        "answer, ρ(a)·ρ(b)·ρ(c)⁻¹ is the identity matrix, which has the largest possible trace. The "
        "network scores each possible answer c by these traces, where d is the size of the matrices:"
    )
    yield Equation("score(c) = Σ α · trace(ρ(a) · ρ(b) · ρ(c)⁻¹) / d")
