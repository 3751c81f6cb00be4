"""The studies that params.yaml lists."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from ..errors import GlassnetError, suggestion
from ..validation import Seed
from .compose import compose
from .schema import Kind

SHARED = ("preset", "device")
SECTIONS: dict[str, Kind] = {"tables": "table", "classifiers": "classifier"}
# A name becomes a folder, a DVC stage and a word of a shell command.
NAME = re.compile(r"(?!(modular|flats|studies)$|modular-)[a-z][a-z0-9_-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    kind: Kind
    values: dict[str, Any]


@dataclass(frozen=True)
class Params:
    entries: dict[str, Entry]  # "modular" stands for all its seeds
    seeds: list[int]

    def resolve(self) -> dict[str, dict[str, Any]]:
        """Every study's settings, by the name of its folder."""
        studies: dict[str, dict[str, Any]] = {}
        for name, entry in self.entries.items():
            runs = (
                {f"{name}-{seed}": {"seed": seed} for seed in self.seeds} if name == "modular" else {name: {}}
            )
            try:
                studies |= {run: compose(entry.kind, entry.values, own) for run, own in runs.items()}
            except GlassnetError as problem:
                raise GlassnetError(f"study {name}: {problem}") from None
        return studies


def read_yaml(path: Path) -> dict[str, Any]:
    """As DVC reads it: YAML 1.2, in which 1e-05 is a number, and with no interpolation."""
    try:
        return _mapping(YAML(typ="safe", pure=True).load(path), path.name)
    except YAMLError as error:
        raise GlassnetError(f"cannot read {path.name}: {error}") from None


def read_params(path: Path) -> Params:
    params, known = read_yaml(path), [*SHARED, "modular", *SECTIONS]
    for key in params.keys() - known:
        raise GlassnetError(f'params.yaml has the unknown key "{key}"; {suggestion(str(key), known)}')
    modular = dict(_mapping(params.get("modular"), "modular"))
    seeds = _seeds(modular.pop("seeds", None))
    if "seed" in modular:
        raise GlassnetError("modular has a list of seeds; set modular.seeds in place of modular.seed")
    listed: dict[str, tuple[Kind, Any]] = {"modular": ("modular", modular)}
    for section, kind in SECTIONS.items():
        for name, values in _mapping(params.get(section), section).items():
            if not NAME.fullmatch(str(name)) or str(name).casefold() in map(str.casefold, listed):
                raise GlassnetError(
                    f'a study cannot be named "{name}"; use a new name of letters, digits, _ and -'
                )
            listed[name] = kind, _mapping(values, f"{section}.{name}")
    for name, (_, values) in listed.items():
        for key in values.keys() & SHARED:  # it would shadow `dvc exp run -S device=...`
            raise GlassnetError(f"study {name} sets {key}, which is set once, at the top of params.yaml")
    shared = {key: params.get(key) for key in SHARED}
    return Params({name: Entry(kind, shared | values) for name, (kind, values) in listed.items()}, seeds)


def _mapping(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GlassnetError(f"{name} must hold `key: value` lines, or {{}} if there are none")
    return value


def _seeds(value: Any) -> list[int]:
    try:
        seeds = TypeAdapter(list[Seed]).validate_python(value, strict=True)
    except ValidationError:
        raise GlassnetError(f"modular.seeds cannot be {value!r}: give a list such as [0, 1, 2]") from None
    if len(set(seeds)) < len(seeds):
        raise GlassnetError(f"modular.seeds repeats a seed: {seeds}")
    return seeds
