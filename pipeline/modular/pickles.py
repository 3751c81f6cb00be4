"""Read what `torch.save` wrote, with any pickle protocol, and run or import nothing that it names.

Torch's own safe reader takes only protocol 2, and no object beside the weights. Here every class and function
that a file names becomes an `Inert` record, and tensors are then built from their records.
"""

import io
import math
import pickle
import re
import struct
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

from ..base.errors import GlassnetError

MAX_BYTES = 2 * 1024**3
MAX_DEPTH = 3  # of the mappings around a tensor
DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}
# As harmless here as any other name, but whoever has such a file should know before torch opens it.
RUNS_CODE = re.compile(
    r"(os|posix|nt|subprocess|runpy|shutil)\..*|(builtins|__builtin__)\.(eval|exec|open|__import__)"
)

Storages = Callable[[str], bytes]


class Inert(dict[Any, Any]):
    """An object or a call in a pickle: its arguments, and its items and attributes as one mapping."""

    name = ""
    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any, **_keywords: Any) -> Inert:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __init__(self, *_arguments: Any, **_keywords: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.update(state if isinstance(state, dict) else {})

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def extend(self, _items: Any) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self.dtypes: dict[str, torch.dtype] = {}

    def find_class(self, module: str, name: str) -> type[Inert]:
        if RUNS_CODE.fullmatch(f"{module}.{name}"):
            raise GlassnetError(
                f"loading it would run code ({module}.{name}), which glassnet never does; "
                "save the weights alone, with torch.save(model.state_dict(), path)"
            )
        return type("Inert", (Inert,), {"name": name})

    def persistent_load(self, address: Any) -> tuple[str, torch.dtype] | None:
        if address[0] != "storage":
            return None
        key, dtype = address[2], DTYPES.get(address[1].name, torch.uint8)
        self.dtypes[key] = dtype
        return key, dtype


def read_pickle(path: Path) -> Any:
    """The content, with a plain dict in place of each object."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            file.seek(0)
            return _plain(*_read_old_format(file))
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise GlassnetError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GB")
        folder = archive.namelist()[0].partition("/")[0]
        content = _Unpickler(io.BytesIO(archive.read(f"{folder}/data.pkl"))).load()
        return _plain(content, lambda key: archive.read(f"{folder}/data/{key}"))


def _read_old_format(file: IO[bytes]) -> tuple[Any, Storages]:
    """Three pickles of preamble, the content, the storages' keys, and each storage after its length."""
    for _ in range(3):
        _Unpickler(file).load()
    content, storages = (reader := _Unpickler(file)).load(), {}
    for key in _Unpickler(file).load():
        (count,) = struct.unpack("<Q", file.read(8))
        storages[key] = file.read(min(MAX_BYTES, size := count * reader.dtypes[key].itemsize))
        if len(storages[key]) < size:
            raise EOFError
    return content, storages.__getitem__


def _plain(content: Any, storages: Storages) -> Any:
    @cache
    def storage(key: str, dtype: torch.dtype) -> Tensor:
        data = bytearray(storages(key))
        return torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)

    def plain(value: Any, depth: int) -> Any:
        match value:
            case Inert(name="_rebuild_parameter" | "_rebuild_parameter_with_state", arguments=(data, *_)):
                return plain(data, depth)
            case Inert(name="_rebuild_tensor_v2", arguments=(address, offset, shape, strides, *_)):
                if 4 * math.prod(shape) > MAX_BYTES:  # strides of zero let a few bytes claim any size
                    raise GlassnetError(f"it holds a tensor larger than the limit of {MAX_BYTES >> 30} GB")
                return storage(*address).as_strided(shape, strides, offset)
            case dict() if depth < MAX_DEPTH:
                if id(value) not in done:  # a pickle may name one mapping any number of times
                    done[id(value)] = {key: plain(item, depth + 1) for key, item in value.items()}
                return done[id(value)]
        return value

    done: dict[int, dict[Any, Any]] = {}
    return plain(content, 0)
