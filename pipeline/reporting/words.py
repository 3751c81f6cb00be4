"""Numbers and lists, as they are written in sentences and tables."""

from collections.abc import Iterable


def listed(items: Iterable[object], *, most: int | None = None) -> str:
    texts = [str(item) for item in items] or ["none"]
    *first, last = (
        texts if most is None or len(texts) <= most else [*texts[:most], f"{len(texts) - most:,} more"]
    )
    return f"{', '.join(first)} and {last}" if first else last


def or_dash(value: float | None, style: str) -> str:
    return "–" if value is None else format(value, style)


def loss(value: float | None) -> str:
    style = ".2e" if not value or value < 0.01 else ".2f" if value >= 1 else "#.3g"
    return or_dash(value, style).replace("e-0", "e-")


def share(value: float | None) -> str:
    """A percentage that reads 100% only when nothing is missing."""
    return "100%" if value == 1 else or_dash(value and min(value, 0.9999), ".2%")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s"
