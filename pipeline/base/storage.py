"""Typed results, stored without pickle."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, TypeAdapter

from .errors import GlassnetError
from .files import whole_file

FORMAT_VERSION = 2  # fields that version 1 lacks have defaults
HEADER_KEY = "glassnet"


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
        draft.touch()
        usual = draft.stat().st_mode  # safetensors would make the file its owner's alone
        try:
            safetensors.numpy.save_file(arrays, draft, metadata={HEADER_KEY: header})
        except safetensors.SafetensorError as error:  # such as a full disk
            raise OSError(f"cannot write {path}: {error}") from None
        draft.chmod(usual)


def load[Result](path: Path, kind: type[Result]) -> Result:
    """Read back what `save` wrote, checked against the type `kind`."""
    with safetensors.safe_open(path, framework="numpy", backend="pread") as file:
        header = json.loads(
            file.metadata()[HEADER_KEY],
            object_hook=lambda item: file.get_tensor(item["$array"]) if set(item) == {"$array"} else item,
        )
    if header["format_version"] > FORMAT_VERSION:
        raise GlassnetError(f"{path} was written by a newer glassnet; upgrade glassnet to read it")
    # Pydantic takes a config for a container but not for a bare dataclass.
    adapter = TypeAdapter(list[kind], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
    return adapter.validate_python([header["content"]])[0]
