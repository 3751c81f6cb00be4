"""Numba compilation, cached on disk."""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, which lets them vectorize; infinities and NaN keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz", "arcp"}


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`numba.njit` with the project's options; keywords are passed on and win."""

    def compile_lazily(function: Callable[..., Any]) -> Callable[..., Any]:
        # One file is imported both as `pipeline.x` and as `glassnet.x`, and a cache entry loads only
        # under the name that wrote it. Numba names its cache files after the qualified name.
        function.__qualname__ = f"{function.__module__}.{function.__name__}"
        usual = {"cache": True, "nogil": True, "fastmath": REORDERED_SUMS, "error_model": "numpy"}
        return numba.njit(**(usual | options))(function)

    return compile_lazily
