"""Set-up for the short programs that glassnet starts: stages, commands and trials."""

import atexit
import gc


def start_quickly() -> None:
    """Torch and MLflow make a million lasting objects, and searching those for garbage takes seconds."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
