"""Compose one study's settings: Hydra's groups, then the preset, then the user's own values."""

import copy
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
import yaml
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import ValidationError

from ..base.errors import GlassnetError, suggestion
from ..base.settings import Settings
from ..base.workspace import SHIPPED, find_workspace
from ..studies.kinds import KINDS
from .keys import Keys, short_name

if TYPE_CHECKING:
    from ..modular.checkpoints import Checkpoint

_HYDRA = threading.Lock()


def conf_folder() -> Path:
    return (find_workspace() or SHIPPED) / "conf"


def compose(
    kind: str,
    *layers: Mapping[str, Any],
    conf: Path | None = None,
    schema: type[Settings] | None = None,
    start: Checkpoint | None = None,
) -> dict[str, Any]:
    """A study's validated settings, as plain values. A later layer wins over an earlier one.

    `kind` and `changes` (the user's values, by short name) are added for whoever runs the study.
    `schema` picks a part of the settings, and leaves the rest unchecked.
    `start` takes the place of the file that the setting `start_from` names.
    """
    schema = schema or KINDS[kind].settings
    keys = Keys(KINDS[kind].settings)
    given: dict[str, Any] = {}
    for layer in layers:
        given |= keys.resolve(layer)
    chosen = KINDS[kind].choices | given
    choices = tuple((group, str(chosen[group])) for group in keys.choices if group in chosen)
    groups = copy.deepcopy(_hydra_groups(conf or conf_folder(), choices))
    values = {name: groups[name] for name in KINDS[kind].settings.model_fields if name in groups}
    inherited = {}
    if origin := given.get("training.start_from", values.get("training", {}).get("start_from")):
        from .start import check_start, inherited_settings, open_start  # torch, which only this needs

        inherited = inherited_settings(start := start or open_start(str(origin)), given)
    # Merged as plain values, outside OmegaConf, so that a column named ${oc.env:HOME} stays that.
    for name, value in (inherited | given).items():
        if name not in keys.choices:
            group, _, setting = name.rpartition(".")
            (values[group] if group else values)[setting] = value
    try:
        settings = schema.of(values).model_dump(mode="json")
    except ValidationError as error:
        raise GlassnetError("; ".join(_describe(problem, keys) for problem in error.errors())) from None
    if start:
        check_start(start, settings)
    if "network.hidden" in given and any(settings["network"][x] is not None for x in ("depth", "width")):
        raise GlassnetError("depth and width would replace the hidden that you set; give one or the other")
    changes = {short_name(name): value for name, value in given.items()}
    return {"kind": kind, "changes": changes, **settings}


@contextmanager
def hydra_loader(conf: Path) -> Iterator[ConfigLoader]:
    """Point Hydra at `conf`. Its state is global, and the caller may be a Hydra application of its own."""
    with _HYDRA:
        callers = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_dir(str(conf), version_base="1.3"):
                yield GlobalHydra.instance().config_loader()
        finally:
            GlobalHydra.instance().hydra = callers


@cache
def _hydra_groups(conf: Path, choices: tuple[tuple[str, str], ...]) -> Any:
    for group, choice in choices:
        _check_choice(conf, group, choice)
    try:
        with hydra_loader(conf):
            config = hydra.compose("config", [f"{group}={choice}" for group, choice in choices])
        groups = OmegaConf.to_container(config, resolve=True)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise GlassnetError(f"cannot read {conf}: {error}") from None
    known = [name for kind in KINDS.values() for name in kind.settings.model_fields]
    for name in map(str, config):
        if name not in known:
            raise GlassnetError(f'conf/ names the unknown group "{name}"; {suggestion(name, known)}')
    return groups


def _check_choice(conf: Path, group: str, choice: str) -> None:
    options = sorted(path.stem for path in (conf / group).glob("*.yaml"))
    if choice not in options:
        raise GlassnetError(f'no "{choice}" in conf/{group}/; {suggestion(choice, options)}')


def _describe(problem: Mapping[str, Any], keys: Keys) -> str:
    name = ".".join(str(part) for part in problem["loc"][:2])
    if problem["type"] == "extra_forbidden":
        return f'no setting "{name}"; {suggestion(name, keys.types)}'
    if problem["type"] == "missing" and len(problem["loc"]) <= 2:
        return f"{name} is not set"
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    typed = problem["input"] if re.fullmatch(r"[-+.\de]+", str(problem["input"])) else repr(problem["input"])
    return f"{name} cannot be {typed}: {problem['msg'][0].lower()}{problem['msg'][1:]}"
