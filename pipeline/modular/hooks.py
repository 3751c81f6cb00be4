"""Read, edit or replace a model's activations by name, as in TransformerLens."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

from torch import Tensor, nn

from ..base.errors import GlassnetError, suggestion


class HookPoint(nn.Module):
    """Hands on one activation, so that a hook can see or change it."""

    name = ""
    replacement: Callable[[], Tensor] | None = None

    def forward(self, value: Tensor) -> Tensor:
        return value if self.replacement is None else self.replacement()

    def of(self, compute: Callable[[], Tensor]) -> Tensor:
        """The same, but the work of computing the activation is saved if it is replaced."""
        return self(compute() if self.replacement is None else None)

    def layer(self) -> int:
        if not self.name.startswith("blocks."):
            raise GlassnetError(f"{self.name} is in no layer")
        return int(self.name.split(".")[1])


class Cache(dict[str, Tensor]):
    """The activations of one forward pass, by name. `cache["post", 0]` is short for a block's `hook_post`."""

    def __init__(self, tokens: Tensor) -> None:
        self.tokens = tokens

    def __missing__(self, key: Any) -> Tensor:
        short, *place = key if isinstance(key, tuple) else [key]
        names = [name for name in self if name.endswith(f"hook_{short}")]
        for part in place:
            if isinstance(part, int) and part < 0:
                part += len({name.split(".")[1] for name in self if name.startswith("blocks.")})
            names = [name for name in names if str(part) in name.split(".")]
        if len(names) != 1:
            raise _unknown(str(key), names or self)
        return self[names[0]]


Hook = Callable[
    ..., Tensor | None
]  # of (value, hook); returns the activation's new value, or None to keep it
Names = str | Iterable[str] | Callable[[str], bool]
Replacements = Mapping[str, Callable[[Cache], Tensor]]  # each computes an activation from those before it


class Hooked(nn.Module):
    @cached_property
    def hook_points(self) -> dict[str, HookPoint]:
        points = {name: module for name, module in self.named_modules() if isinstance(module, HookPoint)}
        for name, point in points.items():
            point.name = name
        return points

    def run_with_hooks(self, tokens: Tensor, fwd_hooks: Iterable[tuple[Names, Hook]] = ()) -> Tensor:
        """The output, with `edit(value, hook)` called at each activation that is named, or passes a test."""
        with ExitStack() as undo:
            for names, hook in fwd_hooks:
                for point in self._points(names):
                    undo.enter_context(point.register_forward_hook(partial(_call, hook)))
            return self(tokens)

    def run_with_cache(
        self,
        tokens: Tensor,
        names_filter: Names | None = None,
        *,
        fwd_hooks: Iterable[tuple[Names, Hook]] = (),
        replace: Replacements | None = None,
    ) -> tuple[Tensor, Cache]:
        """The output and the activations. One that only a replaced activation needs may be left out."""
        cache = Cache(tokens)

        def keep(value: Tensor, point: HookPoint) -> None:
            cache[point.name] = value.detach()

        with ExitStack() as undo:
            for name, compute in (replace or {}).items():
                (point,) = self._points(name)
                point.replacement = partial(compute, cache)
                undo.callback(delattr, point, "replacement")
            kept = self.hook_points if names_filter is None else names_filter
            return self.run_with_hooks(tokens, [*fwd_hooks, (kept, keep)]), cache

    def _points(self, wanted: Names) -> list[HookPoint]:
        points = self.hook_points
        names = (
            [wanted]
            if isinstance(wanted, str)
            else [*filter(wanted, points)]
            if callable(wanted)
            else [*wanted]
        )
        for name in set(names) - points.keys():
            raise _unknown(name, points)
        if not names:
            raise GlassnetError("no activation is chosen; `model.hook_points` has their names")
        return [points[name] for name in names]


def _call(hook: Hook, point: HookPoint, _inputs: object, value: Tensor) -> Tensor | None:
    # TransformerLens passes `hook` by name, so a `partial` may have bound the arguments before it.
    by_name = isinstance(hook, partial) and "hook" in inspect.signature(hook).parameters
    return hook(value, hook=point) if by_name else hook(value, point)


def _unknown(name: str, known: Iterable[str]) -> GlassnetError:
    return GlassnetError(f'no activation "{name}"; {suggestion(name, known)}')
