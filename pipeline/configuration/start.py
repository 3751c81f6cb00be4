"""What a run takes over from the checkpoint that `start_from` names."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..base.errors import GlassnetError
from ..base.files import digest_files
from ..base.settings import flattened
from ..circuits.identification import open_checkpoint
from ..circuits.settings import Given
from ..modular.checkpoints import Checkpoint
from .keys import short_name

FREE = ("model.activation", "model.attention_rate")  # which change no weight's shape
SPLIT = ("task.train_fraction", "seed")


def open_start(name: str) -> Checkpoint:
    return _opened(path := Path(name), digest_files([path]) if path.is_file() else "")


@lru_cache(4)
def _opened(path: Path, _digest: str) -> Checkpoint:
    return open_checkpoint(path, Given())


def inherited_settings(start: Checkpoint, given: Mapping[str, Any]) -> dict[str, Any]:
    """By full name. With its own split, no test pair is one that it has trained on."""
    own = {name: value for name, value in flattened(start.settings) if name in SPLIT} | _fixed(start)
    if start.operation.follows_from_name:
        own["task.operation"] = start.operation.name
    elif "task.operation" not in given:
        raise GlassnetError(
            f"start_from computes {start.operation.formula}; give operation= a file of those answers"
        )
    return own


def check_start(start: Checkpoint, settings: Mapping[str, Any]) -> None:
    wanted = dict(flattened(settings))
    for name, own in _fixed(start).items():
        if name not in FREE and wanted[name] != own:
            raise GlassnetError(f"{short_name(name)} would be {wanted[name]}, but start_from has {own}")


def _fixed(start: Checkpoint) -> dict[str, Any]:
    return dict(
        flattened({"task": {"modulus": start.model.modulus}, "model": start.model.shape.model_dump()})
    )
