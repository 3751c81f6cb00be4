"""Numba compilation, cached on disk."""

import hashlib
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import torch
from numba.core import event

# Sums may be reordered, which lets them vectorize; infinities and NaN keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz", "arcp"}

COMPILE = """
import importlib, pickle, sys
sys.path[:], module, name, signature = pickle.load(sys.stdin.buffer)
getattr(importlib.import_module(module), name).compile(signature)
"""


@cache
def _version(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"@kernel" in text)).hexdigest()[:8]


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`numba.njit` with the project's options; keywords are passed on and win."""

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        # Numba names its cache files after the qualified name, so two things go into it. The module, as
        # one file is imported both as `pipeline.x` and `glassnet.x` and an entry loads only under the name
        # that wrote it; and the package's kernels, as numba misses an edit to a callee in another file.
        version = _version(Path(function.__code__.co_filename).parent)
        function.__qualname__ = f"{function.__module__}.{function.__name__}_{version}"
        usual: dict[str, Any] = {
            "cache": True,
            "nogil": True,
            "fastmath": REORDERED_SUMS,
            "error_model": "numpy",
        }
        return numba.njit(**(usual | options))(function)

    return compile_lazily


class _NotCached(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def on_start(self, event: Any) -> None:
        raise _NotCached

    def on_end(self, event: Any) -> None:
        pass


def load_from_cache(function: Any, *arguments: Any) -> None:
    """Make `function` ready for such arguments, compiling it in another process if need be.

    The process that compiles a kernel calls its callees as first optimized, and later ones call copies that
    were optimized again and add in another order. A first run would then differ from every later one.
    """
    signature = tuple(map(numba.typeof, arguments))
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            function.compile(signature)
    except _NotCached:
        job = pickle.dumps((sys.path, function.__module__, function.__name__, signature))
        subprocess.run([sys.executable, "-c", COMPILE], input=job, check=True)


def use_torchs_thread_count() -> int:
    wanted = torch.get_num_threads()
    numba.set_num_threads(min(wanted, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    torch.set_num_threads(wanted)  # the two share an OpenMP runtime, whose count numba resets as it starts
    return numba.get_num_threads()
