"""Set-up for the programs that glassnet starts: stages, commands and trials."""

import atexit
import ctypes
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import GlassnetError

WORTH_RELEASING = 30_000_000  # bytes
ENVIRONMENT = {
    "DVC_NO_ANALYTICS": "1",
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_BACKOFF_JITTER": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}


def start_program() -> None:
    # Torch and MLflow make a great many lasting objects, and searching those for garbage takes seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def releasing_memory() -> Iterator[None]:
    """Afterwards, if the block took much. Looking for garbage costs a third of a second."""
    import psutil  # which `glassnet --help` does without

    before = psutil.Process().memory_info().rss
    yield
    if psutil.Process().memory_info().rss - before > WORTH_RELEASING:
        gc.collect()
        if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
            libc.malloc_trim(0)  # glibc keeps freed memory that lies between blocks in use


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


def stay_offline() -> None:
    """Call before MLflow is imported. Child processes inherit it."""
    os.environ.update(DEFAULTS | dict(os.environ) | ENVIRONMENT)
