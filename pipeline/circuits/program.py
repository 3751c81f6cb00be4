"""The few numbers that define the fully hand-coded model: a matrix for each generator of the group."""

from collections.abc import Sequence

import numpy as np

from .representations import Group
from .results import Program
from .structure import Structure


def program_of(structure: Structure, key: Sequence[int], amplitudes: Sequence[float]) -> Program:
    group = structure.group
    chosen, n = generators(group), len(group)
    a, b = n // 5, n // 3
    quotients = group.table[group.table[a, b], group.inverses]  # abc⁻¹, for each c

    def term(k: int, amplitude: float) -> np.ndarray:
        own = group.representations[k]
        return np.append(amplitude * own.character[quotients] / own.dimension, 0)[
            structure.elements("answer")
        ]

    return Program(
        amplitudes=dict(zip(key, amplitudes, strict=False)),
        apart_amplitude=amplitudes[-1] if structure.sets_one_apart else None,
        matrices={k: group.representations[k].matrices[chosen] for k in key},
        steps=group.table[:, chosen].T,
        elements={side: structure.elements(side) for side in structure.tokens},
        example=(int(structure.tokens["a"][a]), int(structure.tokens["b"][b])),
        terms={k: term(k, amplitude) for k, amplitude in zip(key, amplitudes, strict=False)},
    )


def generators(group: Group) -> list[int]:
    """A few elements whose products give all the others."""
    chosen: list[int] = []
    reached = np.arange(len(group)) == 0
    while not reached.all():
        chosen.append(int(np.argmax(group.orders * ~reached)))
        while not reached[products := group.table[np.ix_(reached, chosen)]].all():
            reached[products] = True
    return chosen
