"""Checkpoints: glassnet's own format, and the TransformerLens and Nanda layouts."""

import json
import math
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import safetensors.torch
import torch
from jaxtyping import Bool
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from torch import Tensor

from ..errors import GlassnetError
from ..files import whole_file
from ..storage import HEADER_KEY
from .settings import MAX_MODULUS, Recipe, Shape
from .task import all_pairs, answers, cross_entropy, training_mask
from .transformer import ACTIVATIONS, POSITIONS, Transformer

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2 * 1024**3
TRIED_ACTIVATIONS, TRIED_PAIRS = ("relu", "gelu", "silu", "solu"), 128**2
ADDS = 0.5  # the share of pairs that must be right, for the loss to say anything about the activation
USUAL = 0.03  # the head start of ReLU, in the sum of two cosines
CLOSE = 10  # losses within this factor do not tell two activations apart
# Buffers that the other layouts store and that play no part in the output above `=`.
IGNORED = re.compile(r"\.attn\.(mask|IGNORE)$")


@dataclass(frozen=True)
class Checkpoint:
    model: Transformer
    is_training: Bool[Tensor, " pair"] | None  # None when the file does not say which pairs it trained on
    layout: str
    # The loss under each activation that was tried, when the file does not record its own.
    tried: dict[str, float] = field(default_factory=dict)


class Header(BaseModel):
    """What a reader needs of glassnet's own metadata."""

    training_pairs: Annotated[list[NonNegativeInt], Field(min_length=1)]


def save_checkpoint(path: Path, model: Transformer, recipe: Recipe, *, epoch: int) -> None:
    with whole_file(path) as draft:
        draft.write_bytes(checkpoint_bytes(model, recipe, epoch=epoch))


def checkpoint_bytes(model: Transformer, recipe: Recipe, *, epoch: int) -> bytes:
    """The state dict as it is, with the settings and the training pairs in the metadata."""
    header = {
        "format_version": FORMAT_VERSION,
        "settings": recipe.model_dump(mode="json"),
        "epoch": epoch,
        "training_pairs": training_mask(recipe.task, recipe.seed).nonzero().flatten().tolist(),
    }
    return safetensors.torch.save(model.state_dict(), {HEADER_KEY: json.dumps(header)})


def load_checkpoint(path: Path) -> Checkpoint:
    if not path.is_file():
        raise GlassnetError(f"no such file: {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise GlassnetError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES >> 30} GB")
    try:
        content, header = _read(path)
        weights = _state_dict(content)
        config = content.get("config", content.get("cfg"))
        config = config if isinstance(config, dict) else {}
        _check_architecture(weights, config)
        from_left = weights["blocks.0.attn.W_O"].ndim == 2
        model = _build(_from_nanda(weights) if from_left else weights)
        recorded = _recorded_activation(config) if header is None else "relu"
        model.activation = recorded or "relu"
        tried = {} if recorded else _try_activations(model)
    except GlassnetError as problem:
        raise GlassnetError(f"{path.name}: {problem}") from None
    if header is None:
        return Checkpoint(model, None, "Nanda" if from_left else "TransformerLens", tried)
    if max(header.training_pairs) >= model.modulus**2:
        raise GlassnetError(f"{path.name}: it is damaged, as its training pairs do not fit its modulus")
    is_training = torch.zeros(model.modulus**2, dtype=torch.bool)
    is_training[header.training_pairs] = True
    return Checkpoint(model, is_training, "glassnet")


def _read(path: Path) -> tuple[Any, Header | None]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if not is_safetensors:
            return torch.load(path, weights_only=True, map_location="cpu"), None
        with safetensors.safe_open(path, framework="pt") as tensors:
            content = tensors.get_tensors()
            header = json.loads((tensors.metadata() or {}).get(HEADER_KEY, "null"))
        if header is None or header["format_version"] <= FORMAT_VERSION:
            return content, None if header is None else Header.model_validate(header)
    except Exception as error:  # a damaged file fails in a dozen ways, none of them documented
        needs = re.search(r"GLOBAL (\S+)", str(error)) if isinstance(error, pickle.UnpicklingError) else None
        if needs:
            raise GlassnetError(
                f"loading it would run code ({needs[1]}), which glassnet never does; "
                "save the weights alone, with torch.save(model.state_dict(), path)"
            ) from None
        raise GlassnetError("it is truncated, damaged, or not a PyTorch or safetensors checkpoint") from None
    raise GlassnetError("it was written by a newer glassnet; upgrade glassnet to read it")


def _state_dict(content: Any) -> dict[str, Tensor]:
    wrappers = ("model", "state_dict", "model_state_dict")
    places = [content, *map(content.get, wrappers)] if isinstance(content, dict) else []
    state = next((x for x in places if isinstance(x, dict) and isinstance(x.get("embed.W_E"), Tensor)), None)
    if state is None:
        raise GlassnetError(
            "it holds no \"embed.W_E\", so its layout is neither TransformerLens's nor Nanda's"
        )
    tensors = {str(name): x.detach().float() for name, x in state.items() if isinstance(x, Tensor)}

    def is_second_name_of_embedding(name: str) -> bool:
        return "." not in name and torch.equal(tensors[name], tensors["embed.W_E"])

    return {
        name: x
        for name, x in tensors.items()
        if not (IGNORED.search(name) or is_second_name_of_embedding(name))
    }


def _check_architecture(weights: dict[str, Tensor], config: dict[str, Any]) -> None:
    layers = {name.split(".")[1] for name in weights if name.startswith("blocks.")}
    if len(layers) > 1:
        raise GlassnetError(f"it has {len(layers)} layers, and glassnet models one")
    if any(re.search(r"(^|\.)ln", name) for name in weights) or config.get("normalization_type"):
        raise GlassnetError("it uses layer normalization, which glassnet does not model")
    smallest = Transformer(1, Shape(d_model=1, heads=1, d_head=1, d_mlp=1))
    if missing := smallest.weights().keys() - weights.keys():
        raise GlassnetError(f"it lacks {', '.join(sorted(missing))}")
    if unknown := weights.keys() - smallest.state_dict().keys():
        raise GlassnetError(f"it has parts that glassnet does not model: {', '.join(sorted(unknown))}")
    for name, tensor in weights.items():
        if tensor.ndim not in ((2, 3) if ".W_" in name else (1, 2)):
            raise GlassnetError(f"{name} has the unexpected shape {tuple(tensor.shape)}")
        if not tensor.isfinite().all():
            raise GlassnetError(f"{name} holds values that are not finite, so its training diverged")


def _recorded_activation(config: dict[str, Any]) -> str | None:
    name = str(config.get("act_fn") or config.get("act_type") or "").lower()
    name = {"gelu_fast": "gelu_new", "gelu_pytorch_tanh": "gelu_new", "swish": "silu"}.get(name, name)
    if name and name not in ACTIVATIONS:
        raise GlassnetError(f"its activation is {name}, and glassnet models {', '.join(ACTIVATIONS)}")
    return name or None


def _try_activations(model: Transformer) -> dict[str, float]:
    """Leave the model with the activation under which it adds best, and return the loss under each.

    A network still adds under a like activation, often with a loss a few times lower, as that depends on the
    logits' scale. But training ends where the loss's slope lies along the weights, under its own alone.
    """
    tokens = all_pairs(model.modulus)
    tokens = tokens[torch.randperm(len(tokens), generator=torch.Generator().manual_seed(0))[:TRIED_PAIRS]]
    losses = {}
    for model.activation in TRIED_ACTIVATIONS:
        losses[model.activation] = torch.cat([*_losses(model, tokens)])
    means = {name: each.mean().item() for name, each in losses.items()}
    adding = [name for name, each in losses.items() if (each < math.log(2)).double().mean() > ADDS]
    close = [name for name in adding if means[name] <= CLOSE * min(means[other] for other in adding)]

    def alignment(name: str) -> float:
        model.activation, weights = name, [model.mlp.W_in.requires_grad_(), model.mlp.W_out.requires_grad_()]
        typical = tokens[losses[name] <= losses[name].quantile(0.9)]  # a few unseen pairs would dominate
        with torch.enable_grad():
            parts = (torch.autograd.grad(each.sum(), weights) for each in _losses(model, typical))
            slopes = reduce(lambda total, part: tuple(map(torch.add, total, part)), parts)
        model.requires_grad_(False)
        return sum(
            -torch.cosine_similarity(slope.double().flatten(), weight.flatten(), 0, 1e-100).item()
            for slope, weight in zip(slopes, weights, strict=True)
        )

    model.activation = max(close, key=lambda x: alignment(x) + USUAL * (x == "relu"), default="relu")
    return means


def _losses(model: Transformer, tokens: Tensor) -> Iterator[Tensor]:
    return (cross_entropy(model(part).double(), answers(part)) for part in tokens.split(1024))


def _from_nanda(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """That layout multiplies from the left, except by W_U, and joins the heads in W_O."""
    turned = {name: x.mT if re.search(r"\.W_(?!pos|U)", name) else x for name, x in weights.items()}
    heads, W_O = len(weights["blocks.0.attn.W_Q"]), turned["blocks.0.attn.W_O"]
    if len(W_O) % heads:
        raise GlassnetError(f"W_O's {len(W_O)} inputs do not divide among {heads} heads")
    return turned | {"blocks.0.attn.W_O": W_O.unflatten(0, (heads, -1))}


def _build(weights: dict[str, Tensor]) -> Transformer:
    modulus, W_Q = len(weights["embed.W_E"]) - 1, weights["blocks.0.attn.W_Q"]
    if not 3 <= modulus <= MAX_MODULUS:
        raise GlassnetError(
            f"its {modulus + 1} tokens imply modulus {modulus}; the limits are 3 and {MAX_MODULUS}"
        )
    d_mlp = weights["blocks.0.mlp.W_in"].shape[-1]
    try:
        shape = Shape(d_model=W_Q.shape[-2], heads=len(W_Q), d_head=W_Q.shape[-1], d_mlp=d_mlp)
        shape.check_fits(modulus)
    except ValidationError as error:
        first = error.errors()[0]
        raise GlassnetError(f"its {first['loc'][0]} is {first['input']}: {first['msg'].lower()}") from None
    model = Transformer(modulus, shape).requires_grad_(False)
    for name, place in model.named_parameters():
        tensor = weights.get(name, place)
        if name.startswith("unembed") and tensor.shape[-1] == modulus + 1:
            tensor = tensor[..., :modulus]  # an output for `=` is never the answer
        if name.startswith("pos_embed"):
            tensor = tensor[:POSITIONS]
        if tensor.shape != place.shape:
            raise GlassnetError(
                f"{name} has shape {tuple(tensor.shape)}, where an adder modulo {modulus} has "
                f"{tuple(place.shape)}"
            )
        place.copy_(tensor)
    return model
