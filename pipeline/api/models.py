"""Models of an operation in a user's hands: as torch modules that remember their operation and split."""

import copy
from dataclasses import replace
from pathlib import Path

import torch
from pydantic import ValidationError

from ..base.errors import GlassnetError
from ..circuits.identification import open_checkpoint
from ..circuits.settings import Given
from ..modular.checkpoints import Checkpoint
from ..modular.pair_model import PairModel
from ..modular.settings import Nonlinearity
from .torch_state import usual_torch


@usual_torch()
def load_checkpoint(
    path: str | Path,
    *,
    operation: str | Path | None = None,
    activation: Nonlinearity | None = None,
    attention_rate: float | None = None,
    layer_norm: bool | None = None,
    equals_token: bool | None = None,
) -> PairModel:
    """A checkpoint in any layout that `glassnet inspect` reads, as a torch module on the CPU.

    The keywords say what the file does not. Left at None, each takes the value that fits best.
    `model.checkpoint` has the `tokens` and `labels` of every pair, and `is_training` if the split is known.
    """
    operation = operation and str(operation)
    try:
        given = Given.of(locals())
    except ValidationError as error:
        first = error.errors()[0]
        raise GlassnetError(
            f"{first['loc'][0]} cannot be {first['input']!r}: {first['msg'].lower()}"
        ) from None
    return handed_out(open_checkpoint(Path(path), given))


@usual_torch()
def handed_out(checkpoint: Checkpoint) -> PairModel:
    """A copy, so that the user's edits and hooks change nothing else."""
    model = copy.deepcopy(checkpoint.model)
    model.checkpoint = replace(checkpoint, model=model)
    model.show_every_position()
    for weight in model.weights().values():
        weight.requires_grad_()
    return model


def write_model(model: object, path: Path) -> None:
    """Any torch module or state dict, as a checkpoint with all that is known of it."""
    if isinstance(model, torch.nn.Module) and any(map(_is_hooked, model.modules())):
        raise GlassnetError(
            "the model has hooks, and only its weights would be read; remove the hooks, or edit the weights"
        )
    if isinstance(model, PairModel) and model.checkpoint:
        replace(model.checkpoint, model=model).save(path)
    elif isinstance(model, torch.nn.Module):
        config = getattr(getattr(model, "cfg", None), "__dict__", {})  # TransformerLens's
        plain = {name: x for name, x in config.items() if isinstance(x, str | float | int | None)}
        torch.save({"model": model.state_dict(), "config": plain}, path)
    elif isinstance(model, dict):
        torch.save(model, path)
    else:
        raise GlassnetError(
            f"the model is a {type(model).__name__}; pass a torch module, a state dict or a path"
        )


def _is_hooked(module: torch.nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)
