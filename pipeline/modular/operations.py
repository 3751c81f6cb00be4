"""What a model is to learn: a table of answers, in which some pairs may have none."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Int

from ..base.errors import GlassnetError, suggestion
from ..base.files import digest_files
from .groups import GROUP_NAME, Table, group_table
from .polynomials import POLYNOMIAL, polynomial_table

FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def all_pairs(p: int) -> Int[np.ndarray, "pair 3"]:
    """The tokens `a b =` of every pair, with (a, b) in row a·p + b. Token p is `=`."""
    return np.column_stack([*np.divmod(np.arange(p * p), p), np.full(p * p, p)])


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    formula: str  # as a report writes it
    answers: Table  # −1 where there is none, as in a division by zero
    follows_from_name: bool = True  # not so for a user's file, or a group in somebody else's numbering
    elements: list[str] = field(default_factory=list)  # their names in a user's file

    @property
    def order(self) -> int:
        return len(self.answers)

    @property
    def is_valid(self) -> Bool[np.ndarray, "a b"]:
        return self.answers >= 0

    @cached_property
    def tokens(self) -> Int[np.ndarray, "pair 3"]:
        """Of the valid pairs, which are the only ones that are trained on or scored."""
        return all_pairs(self.order)[self.is_valid.ravel()]

    @cached_property
    def labels(self) -> Int[np.ndarray, " pair"]:
        return self.answers[self.is_valid]


def _quotients(a: np.ndarray, b: np.ndarray, p: int) -> np.ndarray:
    inverses = np.array([pow(x, -1, p) if math.gcd(x, p) == 1 else 0 for x in range(p)])[b]
    return np.where(inverses > 0, a * inverses % p, -1)


# By the value of the setting `operation`: the formula, and the answers from a, b and the modulus.
OPERATIONS: dict[str, tuple[str, Callable[[np.ndarray, np.ndarray, int], np.ndarray]]] = {
    "add": ("a + b", lambda a, b, p: (a + b) % p),
    "subtract": ("a − b", lambda a, b, p: (a - b) % p),
    "multiply": ("a · b", lambda a, b, p: a * b % p),
    "divide": ("a / b", _quotients),
    "divide_or_subtract": (
        "a / b if b is odd, else a − b",
        lambda a, b, p: np.where(b % 2, _quotients(a, b, p), (a - b) % p),
    ),
}


def is_file_name(name: str) -> bool:
    return name.lower().endswith(FILE_SUFFIXES)


def operation_named(name: str, modulus: int) -> Operation:
    """A group or a file has its own number of elements, and takes no notice of the modulus."""
    name = name.strip()
    if is_file_name(name):
        return _from_file(path := Path(name), digest_files([path]) if path.is_file() else "")
    if name.lower() in OPERATIONS:
        formula, function = OPERATIONS[name.lower()]
        a, b = np.indices((modulus, modulus))
        return Operation(name.lower(), f"({formula}) mod {modulus}", function(a, b, modulus))
    if group := GROUP_NAME.fullmatch(name):
        family, n = group[1].upper(), int(group[2])
        return Operation(f"{family}{n}", f"the product of {family}{n}", group_table(family, n))
    if POLYNOMIAL.fullmatch(name):
        return Operation(name, f"({name}) mod {modulus}", polynomial_table(name, modulus))
    raise GlassnetError(
        f'no operation "{name}"; {suggestion(name, OPERATIONS).rstrip(".")}'
        " (or give a polynomial in a and b, a group such as C113, D59, A5 or S5, or a .csv file)"
    )


@lru_cache(4)
def _from_file(path: Path, _digest: str) -> Operation:
    from .answer_files import read_answers  # pandas and Arrow, which only this needs

    answers, elements = read_answers(path)
    return Operation(path.name, f"the table in {path.name}", answers, False, elements)
