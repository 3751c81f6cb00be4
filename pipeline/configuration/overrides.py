"""`key=value` arguments."""

from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ..errors import GlassnetError


def parse_overrides(arguments: Iterable[str]) -> dict[str, Any]:
    values = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        key = key.lstrip("+")  # Hydra's mark for a key that the file does not list
        if not (key and equals):
            raise GlassnetError(f'"{argument}" is not of the form key=value')
        if key in values:
            raise GlassnetError(f"{key} is given twice; keep one")
        values[key] = parse_value(text)
    return values


def parse_value(text: str) -> Any:
    """Text, a list of texts, or None. The schema makes numbers of them, so a column named 007 stays 007."""
    if text == "null":
        return None
    if not text.startswith(("[", '"', "'")):
        return text
    try:
        return YAML(typ="base", pure=True).load(text)
    except YAMLError:
        raise GlassnetError(
            f"cannot read {text}; close its brackets, and quote items with signs in them"
        ) from None
