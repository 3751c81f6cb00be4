"""The one exception that users see as a message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlassnetError(ValueError):
    """Something that the user can put right. The message names the cause and the cure."""


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known name, or else the first few."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(wanted.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f'did you mean "{by_folded[nearest[0]]}"?'
    quoted = [f'"{name}"' for name in by_folded.values()]
    return "choose from " + ", ".join(quoted[:12]) + (", …" if len(quoted) > 12 else "")
