"""What the keys and values that a user typed refer to."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from ruamel.yaml import YAML, YAMLError

from ..base.errors import GlassnetError, suggestion
from ..base.settings import Settings, flattened


class Keys:
    """The keys of one schema. A setting answers to `group.name`, and to `name` alone."""

    def __init__(self, schema: type[Settings]) -> None:
        self.groups: list[str] = []
        self.types: dict[str, Any] = {}
        for name, field in schema.model_fields.items():
            if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                self.groups.append(name)
                self.types |= {f"{name}.{x}": y.annotation for x, y in field.annotation.model_fields.items()}
            else:
                self.types[name] = field.annotation
        self.choices = [*self.groups, "preset"]
        self.full_names = {short_name(full): full for full in [*self.types, *self.choices]}

    def full_name(self, key: str) -> str:
        if key in self.types:
            return key
        if key not in self.full_names:
            known = self.types if "." in key else self.full_names
            raise GlassnetError(f'no setting "{key}"; {suggestion(key, known)}')
        return self.full_names[key]

    def resolve(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """`values` by full name, with paths as text. A null is dropped, unless the setting can be null."""
        resolved: dict[str, Any] = {}
        for key, value in flattened(values):
            name = self.full_name(key)
            if value is None and type(None) not in get_args(self.types.get(name)):
                continue
            if name in resolved:
                raise GlassnetError(f"{name} is given twice, under its short and its full name; keep one")
            resolved[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
        return resolved


def short_name(key: str) -> str:
    return key.rpartition(".")[2]


def split_arguments(arguments: Iterable[str]) -> dict[str, str]:
    texts = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        key = key.lstrip("+")  # Hydra's mark for a key that the file does not list
        if not (key and equals):
            raise GlassnetError(f'"{argument}" is not of the form key=value')
        if key in texts:
            raise GlassnetError(f"{key} is given twice; keep one")
        texts[key] = text
    return texts


def parse_overrides(arguments: Iterable[str]) -> dict[str, Any]:
    return {key: parse_value(text) for key, text in split_arguments(arguments).items()}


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
