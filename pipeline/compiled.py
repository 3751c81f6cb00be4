"""Numba compilation, cached on disk."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

# Sums may be reordered, which lets them vectorize; infinities and NaN keep their meaning.
REORDERED_SUMS = {"reassoc", "contract", "nsz", "arcp"}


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
