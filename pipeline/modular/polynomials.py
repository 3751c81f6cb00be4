"""A polynomial in a and b, read as people write it. It is parsed, and never run as code."""

import ast
import re

import numpy as np

from ..base.errors import GlassnetError
from .groups import Table

MAX_LENGTH = 200
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
POLYNOMIAL = re.compile(rf"[ab0-9\s()+*^·×−{SUPERSCRIPTS}-]+", re.IGNORECASE)
PLAIN = str.maketrans(SUPERSCRIPTS + "·×−AB", "0123456789**-ab")


def polynomial_table(text: str, modulus: int) -> Table:
    if len(text) > MAX_LENGTH:
        raise GlassnetError(f"the polynomial has {len(text):,} characters, and the limit is {MAX_LENGTH}")
    a, b = np.indices((modulus, modulus))

    def value(node: ast.expr) -> np.ndarray:
        match node:
            case ast.Name(id="a" | "b" as name):
                return a if name == "a" else b
            case ast.Constant(value=int(number)):
                return np.array(number % modulus)
            case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
                return (-1 if isinstance(sign, ast.USub) else 1) * value(operand) % modulus
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() as sign, right):
                function = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply}[type(sign)]
                return function(value(left), value(right)) % modulus
            case ast.BinOp(base, ast.Pow(), ast.Constant(value=int(power))):
                return np.array([pow(x, power, modulus) for x in range(modulus)])[value(base)]
        raise SyntaxError

    try:
        return value(ast.parse(_with_every_sign(text), mode="eval").body) + 0 * a
    except SyntaxError:
        raise GlassnetError(
            f'cannot read the polynomial "{text}"; write one such as a^2 + 3ab - b, with whole powers'
        ) from None


def _with_every_sign(text: str) -> str:
    """3ab² becomes 3*a*b**2."""
    text = re.sub(f"[{SUPERSCRIPTS}]+", r"^\g<0>", text).translate(PLAIN).replace("^", "**")
    return re.sub(r"(?<=[ab\d)])\s*(?=[ab(])", "*", " ".join(text.split()))
