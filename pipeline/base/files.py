"""Files that appear whole or not at all, and digests that tell contents apart."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pydantic_core

from .errors import GlassnetError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write to, which replaces `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.getpid()}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    """Strict JSON: a number that is not finite becomes null."""
    write_text(path, pydantic_core.to_json(value, indent=2, inf_nan_mode="null").decode() + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def digest(value: Any) -> str:
    """Of anything that can be written as JSON."""
    return hashlib.sha256(pydantic_core.to_json(value)).hexdigest()[:16]


def digest_files(paths: Iterable[Path]) -> str:
    """Of the files' names and bytes, wherever they lie."""

    def of_bytes(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return digest([(path.name, of_bytes(path)) for path in sorted(paths)])


def files_under(*places: Path) -> list[Path]:
    """The files at or below these places, without hidden files and Python's caches."""
    below = (path for place in places for path in (place, *place.rglob("[!.]*")))
    return sorted(path for path in below if path.is_file() and path.parent.name != "__pycache__")


@contextmanager
def unchanged(*paths: Path, expected: str | None = None) -> Iterator[None]:
    """Around the reading of a user's files: refuse what was read if they changed, or have another digest."""

    def stamps() -> list[tuple[int, int]]:
        return [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]

    before = stamps()
    yield
    if (expected and digest_files(paths) != expected) or stamps() != before:
        names = " or ".join(path.name for path in paths)
        raise GlassnetError(f"{names} changed while glassnet was using it; run the command again")
