"""The studies that params.yaml lists, and the files that hand them to the stages."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from ..base.errors import GlassnetError, suggestion
from ..base.files import digest, digest_files, read_json, write_json
from ..base.fingerprint import fingerprint, syntax_digest
from ..base.settings import Seed
from ..reporting.record import RECORD
from ..studies.kinds import KINDS, kind_of
from ..studies.study import PLACES, SETTINGS, Study
from .compose import compose
from .keys import Keys

LISTING = SETTINGS / "studies.json"
RAW = "data/raw"
SHARED = ("preset", "device", "figure_format")
# A name becomes a folder, a DVC stage and a word of a shell command.
NAME = re.compile(r"(?!(modular|flats|studies)$|modular-)[a-z][a-z0-9_-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    kind: str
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
    sections = {kind.section: name for name, kind in KINDS.items() if kind.section}
    params, known = read_yaml(path), [*SHARED, "modular", *sections]
    for key in params.keys() - known:
        raise GlassnetError(f'params.yaml has the unknown key "{key}"; {suggestion(str(key), known)}')
    modular = dict(_mapping(params.get("modular"), "modular"))
    seeds = _seeds(modular.pop("seeds", None))
    if "seed" in modular:
        raise GlassnetError("modular has a list of seeds; set modular.seeds in place of modular.seed")
    listed: dict[str, tuple[str, Any]] = {"modular": ("modular", modular)}
    for section, kind in sections.items():
        for name, values in _mapping(params.get(section, {}), section).items():
            if not NAME.fullmatch(str(name)) or str(name).casefold() in map(str.casefold, listed):
                raise GlassnetError(
                    f'a study cannot be named "{name}"; use a new name of letters, digits, _ and -'
                )
            listed[name] = kind, _mapping(values, f"{section}.{name}")
    for name, (_, values) in listed.items():
        for key in values.keys() & SHARED:  # it would shadow `dvc exp run -S device=...`
            raise GlassnetError(f"study {name} sets {key}, which is set once, at the top of params.yaml")

    def shared(kind: str) -> dict[str, Any]:
        return {key: params.get(key) for key in SHARED if key in Keys(KINDS[kind].settings).full_names}

    return Params(
        {name: Entry(kind, shared(kind) | values) for name, (kind, values) in listed.items()}, seeds
    )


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


def write_settings(studies: dict[str, dict[str, Any]], stages: Path) -> None:
    """With the fingerprints of the code, which the stages track like any other setting."""
    runner, code = syntax_digest(stages / "step.py"), {}
    for name, settings in studies.items():
        files = KINDS[kind := settings["kind"]].inputs(settings)
        for file in files:
            if not Path(os.path.relpath(file)).is_relative_to(RAW):
                raise GlassnetError(f"study {name}: move {file} into {RAW}/, where DVC sees it change")
        if kind not in code:
            code[kind] = {step: digest([x, runner]) for step, x in KINDS[kind].fingerprints().items()}
        own, first = dict(code[kind]), next(iter(code[kind]))
        # A stage cannot name a dependency that only some studies have.
        if files := [file for file in files if file.is_file()]:
            own[first] = digest([own[first], digest_files(files)])
        write_json(SETTINGS / f"{name}.json", settings | {"code": own})
    shared = {stage: fingerprint(stages / f"{stage}.py") for stage in ("flats", "report", "track")}
    figure_format = next((settings["figure_format"] for settings in studies.values()), "png")
    write_json(LISTING, {"studies": list(studies), "code": shared, "figure_format": figure_format})


def pipeline_studies(root: Path = Path()) -> list[Study]:
    """Those that params.yaml listed when the pipeline was last configured, in its order."""
    names = read_json(root / LISTING)["studies"] if (root / LISTING).exists() else []
    return [Study.in_pipeline(name, root) for name in names]


def remove_leftovers(studies: Sequence[Study]) -> None:
    """Delete the outputs that no study writes any more. They may hold a table's rows."""
    own = {study.name: kind_of(study).steps.values() for study in studies}
    written = {folder for kind in KINDS.values() for folder in kind.steps.values()}
    results = {x.parent for x in Path(PLACES[0]).glob("*/*/*.safetensors") if x.parent.name in written}
    for folder in [*results, *Path(PLACES[1]).glob(f"*/{RECORD}")]:
        if (name := folder.parent.name) not in own:
            for place in PLACES:
                shutil.rmtree(Path(place, name), ignore_errors=True)
        elif folder.is_dir() and folder.name not in own[name]:
            shutil.rmtree(folder)
