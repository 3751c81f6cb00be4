"""Numba compilation, cached on disk."""

import hashlib
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import torch
from numba.core import event

# Sums may be reordered, which lets them vectorize; infinities and NaN keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz", "arcp"}
# The other passes would double the time to compile.
PRANGE_ONLY = dict.fromkeys(
    ["comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil", "fusion"], False
)

COMPILE = """
import importlib, pickle, sys
sys.path[:], module, name, variant, signature = pickle.load(sys.stdin.buffer)
getattr(getattr(importlib.import_module(module), name), variant).compile(signature)
"""


@cache
def _version(folder: Path) -> str:
    sources = (file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(
        b"".join(text for text in sources if re.search(rb"@(Parallel)?[kK]ernel", text))
    ).hexdigest()[:8]


def _compile_lazily(function: Any, variant: str, options: dict[str, Any]) -> Any:
    # Numba names its cache files after the qualified name, so two things go into it. The module, as
    # one file is imported both as `pipeline.x` and `glassnet.x` and an entry loads only under the name
    # that wrote it; and the package's kernels, as numba misses an edit to a callee in another file.
    version = _version(Path(function.__code__.co_filename).parent)
    own = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    own.__qualname__ = f"{function.__module__}.{function.__name__}{variant}_{version}"
    usual: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": REORDERED_SUMS, "error_model": "numpy"}
    return numba.njit(**(usual | options))(own)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`numba.njit` with the project's options; keywords are passed on and win."""
    return lambda function: _compile_lazily(function, "", options)


class ParallelKernel:
    """A kernel with a `prange`. On one thread it is a plain loop, as numba's threads abort a forked child."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.plain = _compile_lazily(function, "", {})
        self.threaded = _compile_lazily(function, "_threaded", {"parallel": dict(PRANGE_ONLY)})

    @property
    def variant(self) -> str:
        return "threaded" if torch.get_num_threads() > 1 else "plain"

    def __call__(self, *arguments: Any) -> None:
        getattr(self, self.variant)(*arguments)


class _NotCached(Exception):
    pass


class _RefuseToCompile(event.Listener):
    def __init__(self) -> None:
        self.thread = threading.get_ident()  # listeners hear every thread

    def on_start(self, event: Any) -> None:
        if threading.get_ident() == self.thread:
            raise _NotCached

    def on_end(self, event: Any) -> None:
        pass


def load_from_cache(function: ParallelKernel, *arguments: Any) -> None:
    """Make `function` ready for such arguments, compiling it in another process if need be.

    The process that compiles a kernel calls its callees as first optimized, and later ones call copies that
    were optimized again and add in another order. A first run would then differ from every later one.
    """
    signature, dispatcher = tuple(map(numba.typeof, arguments)), getattr(function, function.variant)
    try:
        with event.install_listener("numba:compile", _RefuseToCompile()):
            dispatcher.compile(signature)
    except _NotCached:
        job = (sys.path, dispatcher.__module__, dispatcher.__name__, function.variant, signature)
        subprocess.run([sys.executable, "-c", COMPILE], input=pickle.dumps(job), check=True)


def use_torchs_thread_count() -> int:
    if (wanted := torch.get_num_threads()) == 1:
        return 1
    numba.set_num_threads(min(wanted, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    torch.set_num_threads(wanted)  # the two share an OpenMP runtime, whose count numba resets as it starts
    return numba.get_num_threads()
