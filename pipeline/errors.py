"""The one exception that users see as a message, without a traceback."""

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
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


@contextmanager
def plain_messages() -> Iterator[None]:
    """Around a whole program: what the user can put right ends it with a message and a non-zero status."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that `kill` also cleans up
    try:
        yield
    except (GlassnetError, OSError) as problem:
        sys.exit(f"error: {problem}")
    except MemoryError:
        sys.exit("error: out of memory; close other programs, or use a smaller model or table")
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        sys.exit(130)
    finally:
        signal.signal(signal.SIGTERM, usual)
