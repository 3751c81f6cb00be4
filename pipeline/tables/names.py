"""Matching names and labels as people type them."""

import json
import math
import re
import unicodedata
from collections.abc import Sequence

from ..base.errors import GlassnetError, suggestion


def normalized(text: str) -> str:
    """What is left of a name without its letter case, stray spaces and invisible characters."""
    visible = re.sub("[\u200b\ufeff\u00ad]", "", text)
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def find_name(wanted: str, names: Sequence[str], what: str = "column") -> int:
    """The place of the name spelled exactly so, or else of the only one that normalizes to the same."""
    if wanted in names:
        return names.index(wanted)
    places = [place for place, name in enumerate(names) if normalized(name) == normalized(wanted)]
    if not places:
        raise GlassnetError(f'no {what} "{wanted}"; {suggestion(wanted, names)}')
    if len(places) > 1:
        first, second = (names[place] for place in places[:2])
        raise GlassnetError(f'"{wanted}" could be the {what} "{first}" or "{second}"; spell it exactly')
    return places[0]


def option(key: str, value: str) -> str:
    """`key=value` as it must be typed in a shell."""
    if re.fullmatch(r"-?\w[\w.]*", value, flags=re.ASCII):
        return f"{key}={value}"
    return f"'{key}={json.dumps(value, ensure_ascii=False)}'"


def rounded(value: float, *, beside: float) -> str:
    """Three digits of its distance from `beside`, so that a page which is passed around quotes no amount."""
    digits = 3 + max(0, round(math.log10(max(abs(value) / (abs(value - beside) or 1), 1))))
    return format(float(f"{value:.{digits}g}"), ",.15g")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
