"""Set-up for the short programs that glassnet starts: stages, commands and trials."""

import atexit
import gc
import io
import sys


def start_program() -> None:
    # Torch and MLflow make a great many lasting objects, and searching those for garbage takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
