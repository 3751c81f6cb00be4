"""Hydra's multirun syntax, expanded into the values of each setting."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from ..configuration.compose import conf_folder, hydra_loader
from ..errors import GlassnetError

MAX_TRIALS = 2000

Axes = dict[str, dict[str, Any]]  # for each key, its values by the text that stands for them


def parse_axes(arguments: Iterable[str]) -> Axes:
    axes: Axes = {}
    with hydra_loader(conf_folder()) as loader:
        parser = OverridesParser.create(loader)
        for argument in arguments:
            try:
                key, values = _parse_axis(parser, argument)
            except HydraException as error:
                raise GlassnetError(
                    f'cannot read "{argument}" ({str(error).splitlines()[0]}); write key=a,b or '
                    "key=range(start,stop), and put quotes around a value with other signs in it"
                ) from None
            if key in axes:
                raise GlassnetError(f"{key} is given twice; keep one")
            axes[key] = values
    return axes


def _parse_axis(parser: OverridesParser, argument: str) -> tuple[str, dict[str, Any]]:
    (override,) = parser.parse_overrides([argument])
    if override.is_interval_sweep() or override.is_delete():
        raise GlassnetError(f'"{argument}" lists no values; write key=a,b or key=range(start,stop,step)')
    texts = (
        override.sweep_string_iterator() if override.is_sweep_override() else [override.get_value_string()]
    )
    values = {text: parser.parse_override(f"key={text}").value() for text in islice(texts, MAX_TRIALS + 1)}
    if not values:
        raise GlassnetError(f'"{argument}" is an empty range')
    return override.key_or_group, values
