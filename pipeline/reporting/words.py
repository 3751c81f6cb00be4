"""Numbers and lists, as they are written in sentences and tables."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any


def listed(items: Iterable[object], *, most: int | None = None, word: str = "and") -> str:
    texts = [str(item) for item in items] or ["none"]
    *first, last = (
        texts if most is None or len(texts) <= most else [*texts[:most], f"{len(texts) - most:,} more"]
    )
    return f"{', '.join(first)} {word} {last}" if first else last


def either(items: Iterable[object]) -> str:
    return listed(items, word="or")


def or_dash(value: float | None, style: str) -> str:
    return "–" if value is None else format(value, style)


def loss(value: float | None) -> str:
    style = ".2e" if not value or value < 0.01 else ".2f" if value >= 1 else "#.3g"
    return or_dash(value, style).replace("e-0", "e-")


def share(value: float | None) -> str:
    """A percentage that reads 100% only when nothing is missing."""
    return "100%" if value == 1 else or_dash(value and min(value, 0.9999), ".2%")


def chance(probability: float) -> str:
    return "<0.1%" if probability < 0.001 else ">99.9%" if probability > 0.999 else f"{probability:.1%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s"


def amount(value: float) -> str:
    """Three digits, or all those before the point."""
    return format(value, ",.0f" if 100 <= abs(value) < 1e12 else ".3g")


def cell(value: Any) -> str:
    """A value of a table."""
    if value != value or value is None:
        return "missing"
    if isinstance(value, datetime):
        return str(value.date())
    if isinstance(value, float):
        return format(value, ",.0f" if 1e4 <= abs(value) < 1e10 else ".4g")
    return str(value)
