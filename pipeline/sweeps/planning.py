"""From a command line to trials. Every trial's settings are checked before any of them runs."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any, Literal

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from pydantic import TypeAdapter, ValidationError

from ..base.errors import GlassnetError, suggestion
from ..base.files import digest_files
from ..base.settings import Seed, Settings
from ..configuration.compose import compose, conf_folder, hydra_loader
from ..configuration.keys import parse_value, short_name, split_arguments
from ..configuration.params import Params, read_params, read_yaml
from ..reporting.record import changes_of
from ..studies.kinds import KINDS
from ..tables.datasets import BODY_FAT_FILE, provide_body_fat
from .sweep import Point, Sweep
from .trial import Trial

MAX_TRIALS = 2000
Axes = dict[str, list[str]]  # each key's values, as typed


class SweepFile(Settings):
    """A file in conf/sweep/."""

    study: str
    common: list[str]
    grids: list[list[str]]
    training_only: bool = False  # of a model of an operation, with no analysis
    claims: Literal["power"] | None = None


def plan_sweep(name: str, arguments: list[str]) -> tuple[Sweep, list[str]]:
    """The sweep, and the arguments that are for Hydra's launcher."""
    launcher = [x for x in arguments if x.lstrip("+").startswith(("hydra/launcher=", "hydra.launcher."))]
    own = [x for x in arguments if x not in launcher]
    params = read_params(conf_folder().parent / "params.yaml")
    shipped = _sweep_file(name, params)
    grids = [_merged(*map(parse_axes, (grid, shipped.common, own))) for grid in shipped.grids]
    confirm = _confirming_seeds(grids[0].get("confirm", []))
    grids = [{key: texts for key, texts in axes.items() if key != "confirm"} for axes in grids]
    count = sum(prod(map(len, axes.values())) + len(confirm) for axes in grids)
    if count > MAX_TRIALS:
        raise GlassnetError(f"the sweep has more trials than the limit of {MAX_TRIALS:,}; give fewer values")

    entry = params.entries[shipped.study]
    if shipped.training_only and entry.kind != "modular":
        raise GlassnetError(f"the sweep {name} is training_only, which is for models of an operation")
    first_seed = {"seed": params.seeds[0]} if shipped.study == "modular" and params.seeds else {}
    composed = [_compose_grid(axes, entry.kind, entry.values | first_seed) for axes in grids]
    for seed in {settings["seed"] for grid in composed for _, settings in grid} & {*confirm}:
        raise GlassnetError(
            f"seed {seed} would both choose a setting and confirm it; give confirm other seeds"
        )
    kind = "training" if shipped.training_only else entry.kind
    digest_of, code = cache(_digest_of_inputs), KINDS[kind].fingerprints()

    def trial(settings: dict[str, Any]) -> Trial:
        table = [Path(settings["file"])] if "file" in settings else []
        own = {"kind": kind} | ({"file": table[0].as_posix()} if table else {})
        return Trial.create(
            shipped.study, settings | own, digest_of(*table, *KINDS[kind].inputs(settings)), code
        )

    fixed = [{short_name(key): texts[0] for key, texts in axes.items() if len(texts) == 1} for axes in grids]
    apart = [{key: x for key, x in own.items() if any(y.get(key) != x for y in fixed)} for own in fixed]
    points = [
        [Point(values, trial(settings), own) for values, settings in grid]
        for grid, own in zip(composed, apart, strict=True)
    ]
    changes = [changes_of(settings) for grid in composed for _, settings in grid]
    shared = [change for change in changes[0] if all(change in others for others in changes)]
    shared = [change for change in shared if not (confirm and change.startswith("seed="))]
    return Sweep(
        name,
        kind,
        own,
        points,
        shared,
        confirm,
        claims=shipped.claims,
        figure_format=composed[0][0][1]["figure_format"],
    ), launcher


def _confirming_seeds(texts: list[str]) -> list[int]:
    try:
        return TypeAdapter(list[Seed]).validate_python([text for text in texts if text != "null"])
    except ValidationError:
        raise GlassnetError("confirm takes seeds, as in confirm=range(100,105)") from None


def _sweep_file(name: str, params: Params) -> SweepFile:
    files = {file.stem: file for file in (conf_folder() / "sweep").glob("*.yaml")}
    if name in params.entries:
        return SweepFile(study=name, common=[], grids=[[]])
    if name not in files:
        raise GlassnetError(
            f'no study or sweep "{name}"; {suggestion(name, [*params.entries, *sorted(files)])}'
        )
    try:
        shipped = SweepFile.model_validate(read_yaml(files[name]))
    except ValidationError:
        raise GlassnetError(
            f"{files[name]} needs `study`, a list `common` and a list of lists `grids`"
        ) from None
    if shipped.study not in params.entries:
        raise GlassnetError(f'the sweep {name} needs the study "{shipped.study}" in params.yaml')
    return shipped


def _merged(*layers: Axes) -> Axes:
    """A later layer wins, whether it names a setting in short or in full."""
    merged: Axes = {}
    for layer in layers:
        names = {short_name(key) for key in layer}
        merged = {key: values for key, values in merged.items() if short_name(key) not in names} | layer
    return merged


def _compose_grid(axes: Axes, kind: str, base: dict[str, Any]) -> list[tuple[dict[str, str], dict[str, Any]]]:
    grid = []
    for texts in product(*axes.values()):
        chosen = dict(zip(axes, texts, strict=True))
        settings = compose(kind, base, {key: parse_value(text) for key, text in chosen.items()})
        grid.append(({short_name(key): text for key, text in chosen.items() if len(axes[key]) > 1}, settings))
    return grid


def _digest_of_inputs(*files: Path) -> str:
    if BODY_FAT_FILE in files:  # the pipeline may not have run yet
        provide_body_fat()
    for file in files:
        if not file.is_file():
            raise GlassnetError(f"no such file: {file.resolve()}")
    return digest_files(files) if files else ""


def parse_axes(arguments: Iterable[str]) -> Axes:
    with hydra_loader(conf_folder()) as loader:
        parser = OverridesParser.create(loader)
        return {key: _choices(parser, f"{key}={text}") for key, text in split_arguments(arguments).items()}


def _choices(parser: OverridesParser, argument: str) -> list[str]:
    """Hydra lists the choices, and each is then read as on any other command line."""
    try:
        (override,) = parser.parse_overrides([argument])
        if override.is_interval_sweep() or override.is_delete():
            raise GlassnetError(f'"{argument}" lists no values; write key=a,b or key=range(start,stop,step)')
        texts = (
            override.sweep_string_iterator()
            if override.is_sweep_override()
            else [override.get_value_string()]
        )
        choices = [re.sub(r"\\(\W)", r"\1", text) for text in islice(texts, MAX_TRIALS + 1)]
    except HydraException as error:
        raise GlassnetError(
            f'cannot read "{argument}" ({str(error).splitlines()[0]}); write key=a,b or '
            "key=range(start,stop), and put quotes around a value with other signs in it"
        ) from None
    if not choices:
        raise GlassnetError(f'"{argument}" is an empty range')
    return list(dict.fromkeys(choices))
