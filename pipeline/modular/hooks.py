"""Read, edit or replace a model's activations by name, as in TransformerLens."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property, partial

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


class Cache(dict[str, Tensor]):
    """The activations of one forward pass, by name."""

    def __init__(self, tokens: Tensor) -> None:
        self.tokens = tokens

    def __missing__(self, name: str) -> Tensor:
        raise _unknown(name, self)


Hook = Callable[[Tensor, HookPoint], Tensor | None]  # returns the activation's new value, or None to keep it
Replacements = Mapping[str, Callable[[Cache], Tensor]]  # each computes an activation from those before it


class Hooked(nn.Module):
    @cached_property
    def hook_points(self) -> dict[str, HookPoint]:
        points = {name: module for name, module in self.named_modules() if isinstance(module, HookPoint)}
        for name, point in points.items():
            point.name = name
        return points

    def run_with_hooks(self, tokens: Tensor, fwd_hooks: Iterable[tuple[str, Hook]] = ()) -> Tensor:
        """The output, with `hook(activation, hook_point)` called at each named activation."""
        with ExitStack() as undo:
            for name, hook in fwd_hooks:
                undo.enter_context(self._point(name).register_forward_hook(partial(_call, hook)))
            return self(tokens)

    def run_with_cache(self, tokens: Tensor, *, replace: Replacements | None = None) -> tuple[Tensor, Cache]:
        """The output and the activations. One that only a replaced activation needs may be left out."""
        cache = Cache(tokens)

        def keep(value: Tensor, point: HookPoint) -> None:
            cache[point.name] = value

        with ExitStack() as undo:
            for name, compute in (replace or {}).items():
                self._point(name).replacement = partial(compute, cache)
                undo.callback(delattr, self._point(name), "replacement")
            return self.run_with_hooks(tokens, [(name, keep) for name in self.hook_points]), cache

    def _point(self, name: str) -> HookPoint:
        if name not in self.hook_points:
            raise _unknown(name, self.hook_points)
        return self.hook_points[name]


def _call(hook: Hook, point: HookPoint, _inputs: object, value: Tensor) -> Tensor | None:
    return hook(value, point)


def _unknown(name: str, known: Iterable[str]) -> GlassnetError:
    return GlassnetError(f'no activation "{name}"; {suggestion(name, known)}')
