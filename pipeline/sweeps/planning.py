"""From a command line to trials. Every trial's settings are checked before any of them runs."""

from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..configuration.compose import compose, conf_folder
from ..configuration.keys import short_name
from ..configuration.params import Params, read_params, read_yaml
from ..configuration.schema import Kind
from ..errors import GlassnetError, suggestion
from ..files import digest_files
from ..studies.study import Study
from ..tables.datasets import BODY_FAT_FILE, provide_body_fat
from ..validation import Settings
from .grids import MAX_TRIALS, Axes, parse_axes
from .sweep import Point, Sweep
from .trial import Trial


class Preset(Settings):
    """A file in conf/sweep/."""

    study: str
    common: list[str]
    grids: list[list[str]]


def plan_sweep(name: str, arguments: list[str]) -> tuple[Sweep, list[str]]:
    """The sweep, and the arguments that are for Hydra's launcher."""
    launcher = [x for x in arguments if x.lstrip("+").startswith(("hydra/launcher=", "hydra.launcher."))]
    own = [x for x in arguments if x not in launcher]
    params = read_params(conf_folder().parent / "params.yaml")
    preset = _preset(name, params)
    grids = [_merged(*map(parse_axes, (grid, preset.common, own))) for grid in preset.grids]
    count = sum(prod(map(len, axes.values())) for axes in grids)
    if count > MAX_TRIALS:
        raise GlassnetError(f"the sweep has more trials than the limit of {MAX_TRIALS:,}; give fewer values")

    entry = params.entries[preset.study]
    first_seed = {"seed": params.seeds[0]} if entry.kind == "modular" and params.seeds else {}
    composed = [_compose_grid(axes, entry.kind, entry.values | first_seed) for axes in grids]
    located = cache(_table_file)

    def trial(settings: dict[str, Any]) -> Trial:
        if "file" not in settings:
            return Trial.create(preset.study, settings, data="")
        file, data = located(settings["file"])
        return Trial.create(preset.study, settings | {"file": file}, data)

    points = [[Point(values, trial(settings)) for values, settings in grid] for grid in composed]
    changes = [Study.in_folder(name, settings, Path()).changes for grid in composed for _, settings in grid]
    shared = [change for change in changes[0] if all(change in others for others in changes)]
    return Sweep(name, entry.kind, own, points, shared), launcher


def _preset(name: str, params: Params) -> Preset:
    files = {file.stem: file for file in (conf_folder() / "sweep").glob("*.yaml")}
    if name in params.entries:
        return Preset(study=name, common=[], grids=[[]])
    if name not in files:
        raise GlassnetError(
            f'no study or sweep "{name}"; {suggestion(name, [*params.entries, *sorted(files)])}'
        )
    try:
        preset = Preset.model_validate(read_yaml(files[name]))
    except ValidationError:
        raise GlassnetError(
            f"{files[name]} needs `study`, a list `common` and a list of lists `grids`"
        ) from None
    if preset.study not in params.entries:
        raise GlassnetError(f'the sweep {name} needs the study "{preset.study}" in params.yaml')
    return preset


def _merged(*layers: Axes) -> Axes:
    """A later layer wins, whether it names a setting in short or in full."""
    merged: Axes = {}
    for layer in layers:
        names = {short_name(key) for key in layer}
        merged = {key: values for key, values in merged.items() if short_name(key) not in names} | layer
    return merged


def _compose_grid(
    axes: Axes, kind: Kind, base: dict[str, Any]
) -> list[tuple[dict[str, str], dict[str, Any]]]:
    grid = []
    for texts in product(*axes.values()):
        chosen = dict(zip(axes, texts, strict=True))
        settings = compose(kind, base, {key: axes[key][text] for key, text in chosen.items()})
        grid.append(({short_name(key): text for key, text in chosen.items() if len(axes[key]) > 1}, settings))
    return grid


def _table_file(name: str) -> tuple[str, str]:
    """Where the table is, and its digest."""
    file = Path(name)
    if file == BODY_FAT_FILE:  # the pipeline may not have run yet
        provide_body_fat()
    if not file.is_file():
        raise GlassnetError(f"no such file: {file.resolve()}")
    return file.as_posix(), digest_files([file])
