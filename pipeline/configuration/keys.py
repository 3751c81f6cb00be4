"""What a key that a user typed refers to."""

from collections.abc import Mapping
from typing import Any, get_args

from ..errors import GlassnetError, suggestion
from ..validation import Settings, flattened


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
        """`values` under their full names. A null is dropped, unless the setting can be null."""
        resolved: dict[str, Any] = {}
        for key, value in flattened(values):
            name = self.full_name(key)
            if value is None and type(None) not in get_args(self.types.get(name)):
                continue
            if name in resolved:
                raise GlassnetError(f"{name} is given twice, under its short and its full name; keep one")
            resolved[name] = value
        return resolved


def short_name(key: str) -> str:
    return key.rpartition(".")[2]
