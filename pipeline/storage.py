"""Files that appear whole or not at all, and typed results stored without pickle."""

import dataclasses
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, TypeAdapter

from .errors import GlassnetError

FORMAT_VERSION = 1
HEADER_KEY = "glassnet"

Result = TypeVar("Result")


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
    write_text(path, TypeAdapter(Any).dump_json(value, indent=2).decode() + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def save(path: Path, result: Any) -> None:
    """Store nested dataclasses as one safetensors file: arrays by their dotted path, the rest as JSON."""
    arrays: dict[str, np.ndarray] = {}

    def flatten(value: Any, place: tuple[str, ...]) -> Any:
        if isinstance(value, np.ndarray):
            arrays[".".join(place)] = np.asarray(value, order="C")
            return {"$array": ".".join(place)}
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, dict):
            return {key: flatten(item, (*place, str(key))) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [flatten(item, (*place, str(index))) for index, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    # One metadata key, because safetensors writes several in an order that changes from run to run.
    header = json.dumps({"format_version": FORMAT_VERSION, "content": flatten(result, ())})
    with whole_file(path) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays, metadata={HEADER_KEY: header}))


def load(path: Path, kind: type[Result]) -> Result:
    """Read back what `save` wrote, checked against the type `kind`."""
    with safetensors.safe_open(path, framework="numpy") as file:
        header = json.loads(
            file.metadata()[HEADER_KEY],
            object_hook=lambda item: file.get_tensor(item["$array"]) if set(item) == {"$array"} else item,
        )
    if header["format_version"] > FORMAT_VERSION:
        raise GlassnetError(f"{path} was written by a newer glassnet; upgrade glassnet to read it")
    # Pydantic takes a config for a container but not for a bare dataclass.
    adapter = TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
    return adapter.validate_python([header["content"]])[0]
