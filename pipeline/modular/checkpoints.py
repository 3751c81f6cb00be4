"""Checkpoints: glassnet's own format, and the TransformerLens and Nanda layouts."""

import json
import math
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import safetensors.torch
import torch
from jaxtyping import Bool
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError
from torch import Tensor

from ..base.errors import GlassnetError
from ..base.files import whole_file
from ..base.storage import HEADER_KEY
from .history import ADDS
from .loss import cross_entropy
from .operations import Operation, operation_named
from .settings import MAX_MODULUS, Nonlinearity, Shape
from .transformer import NONLINEARITIES, POSITIONS, Transformer

FORMAT_VERSION = 2
MAX_FILE_BYTES = 2 * 1024**3
TRIED_ACTIVATIONS: list[Nonlinearity] = ["relu", "gelu", "silu", "solu"]
TRIED_PAIRS = 128**2
USUAL = 0.03  # the head start of ReLU, in the sum of two cosines
CLOSE = 10  # losses within this factor do not tell two activations apart
# Buffers that the other layouts store and that play no part in the output above `=`.
IGNORED = re.compile(r"\.attn\.(mask|IGNORE)$")


@dataclass(frozen=True)
class Checkpoint:
    model: Transformer
    operation: str = "add"
    is_training: Bool[Tensor, " pair"] | None = None  # over the valid pairs; None if the file does not say
    settings: dict[str, Any] = field(default_factory=dict)
    epoch: int | None = None
    layout: str = "glassnet"  # of the file that the weights first came from
    # The loss under each activation that was tried, when that file does not record its own.
    tried: dict[str, float] = field(default_factory=dict)

    @property
    def table(self) -> Operation:
        return operation_named(self.operation, self.model.modulus)

    def to_bytes(self) -> bytes:
        """The state dict as it is, with the rest as metadata. It is version 1 if that holds it all."""
        pairs = None if self.is_training is None else _pair_numbers(self.table)[self.is_training].tolist()
        metadata = Metadata(**vars(self), training_pairs=pairs, activation=self.model.shape.activation)
        header = metadata.model_dump(exclude_defaults=True)
        is_first = self.model.shape.layers == 1 and list(header) == ["settings", "epoch", "training_pairs"]
        header = {"format_version": 1 if is_first else FORMAT_VERSION, **header}
        return safetensors.torch.save(self.model.state_dict(), {HEADER_KEY: json.dumps(header)})

    def save(self, path: Path) -> None:
        with whole_file(path) as draft:
            draft.write_bytes(self.to_bytes())


class Metadata(BaseModel):
    """Of glassnet's own files. Values at their defaults are not written."""

    settings: dict[str, Any] = {}
    epoch: int | None = None
    training_pairs: Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None  # each as a·p + b
    operation: str = "add"
    activation: Nonlinearity = "relu"
    layout: str = "glassnet"
    tried: dict[str, float] = {}


def _pair_numbers(table: Operation) -> Tensor:
    return torch.from_numpy(np.flatnonzero(table.is_valid))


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
        build = partial(_build, _from_nanda(weights) if from_left else weights)
        if header:
            return _with_metadata(build(header.activation), header)
        layout = "Nanda" if from_left else "TransformerLens"
        if activation := _recorded_activation(config):
            return Checkpoint(build(activation), layout=layout)
        model, tried = _best_adder([build(name) for name in TRIED_ACTIVATIONS])
        return Checkpoint(model, layout=layout, tried=tried)
    except GlassnetError as problem:
        raise GlassnetError(f"{path.name}: {problem}") from None


def _with_metadata(model: Transformer, header: Metadata) -> Checkpoint:
    checkpoint = Checkpoint(model, **header.model_dump(exclude={"training_pairs", "activation"}))
    numbers = _pair_numbers(checkpoint.table)
    if header.training_pairs is None:
        return checkpoint
    if not set(header.training_pairs) <= set(numbers.tolist()):
        raise GlassnetError("it is damaged, as its training pairs do not fit its modulus")
    return replace(checkpoint, is_training=torch.isin(numbers, torch.tensor(header.training_pairs)))


def _read(path: Path) -> tuple[Any, Metadata | None]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if not is_safetensors:
            return torch.load(path, weights_only=True, map_location="cpu"), None
        with safetensors.safe_open(path, framework="pt") as tensors:
            content = tensors.get_tensors()
            header = json.loads((tensors.metadata() or {}).get(HEADER_KEY, "null"))
        if header is None or header["format_version"] <= FORMAT_VERSION:
            return content, None if header is None else Metadata.model_validate(header)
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
    if any(re.search(r"(^|\.)ln", name) for name in weights) or config.get("normalization_type"):
        raise GlassnetError("it uses layer normalization, which glassnet does not model")
    smallest = Transformer(1, _shape(weights, d_model=1, heads=1, d_head=1, d_mlp=1))
    if missing := smallest.weights().keys() - weights.keys():
        raise GlassnetError(f"it lacks {', '.join(sorted(missing))}")
    if unknown := weights.keys() - smallest.state_dict().keys():
        raise GlassnetError(f"it has parts that glassnet does not model: {', '.join(sorted(unknown))}")
    for name, tensor in weights.items():
        if tensor.ndim not in ((2, 3) if ".W_" in name else (1, 2)):
            raise GlassnetError(f"{name} has the unexpected shape {tuple(tensor.shape)}")
        if not tensor.isfinite().all():
            raise GlassnetError(f"{name} holds values that are not finite, so its training diverged")


def _recorded_activation(config: dict[str, Any]) -> Nonlinearity | None:
    name = str(config.get("act_fn") or config.get("act_type") or "").lower()
    name = {"gelu_fast": "gelu_new", "gelu_pytorch_tanh": "gelu_new", "swish": "silu"}.get(name, name)
    if name and name not in NONLINEARITIES:
        raise GlassnetError(f"its activation is {name}, and glassnet models {', '.join(NONLINEARITIES)}")
    return cast(Nonlinearity, name) or None


def _best_adder(models: list[Transformer]) -> tuple[Transformer, dict[str, float]]:
    """Of the same weights under several activations, the model that adds best, and the loss of each.

    A network still adds under a like activation, often with a loss a few times lower, as that depends on the
    logits' scale. But training ends where the loss's slope lies along the weights, under its own alone.
    """
    table = operation_named("add", models[0].modulus)
    pairs = torch.randperm(len(table.labels), generator=torch.Generator().manual_seed(0))[:TRIED_PAIRS]
    tokens, labels = torch.from_numpy(table.tokens), torch.from_numpy(table.labels)

    def losses_of(model: Transformer, chosen: Tensor) -> Iterator[Tensor]:
        return (cross_entropy(model(tokens[part]).double(), labels[part]) for part in chosen.split(1024))

    losses = {model: torch.cat([*losses_of(model, pairs)]) for model in models}
    means = {model: each.mean().item() for model, each in losses.items()}
    adding = [model for model, each in losses.items() if (each < math.log(2)).double().mean() > ADDS]
    close = [model for model in adding if means[model] <= CLOSE * min(means[other] for other in adding)]

    def alignment(model: Transformer) -> float:
        weights = [model.mlp.W_in.requires_grad_(), model.mlp.W_out.requires_grad_()]
        typical = pairs[losses[model] <= losses[model].quantile(0.9)]  # a few unseen pairs would dominate
        with torch.enable_grad():
            parts = (torch.autograd.grad(each.sum(), weights) for each in losses_of(model, typical))
            slopes = reduce(lambda total, part: tuple(map(torch.add, total, part)), parts)
        model.requires_grad_(False)
        return USUAL * (model is models[0]) - sum(
            torch.cosine_similarity(slope.double().flatten(), weight.flatten(), 0, 1e-100).item()
            for slope, weight in zip(slopes, weights, strict=True)
        )

    return max(close, key=alignment, default=models[0]), {x.shape.activation: means[x] for x in models}


def _from_nanda(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """That layout multiplies from the left, except by W_U, and joins the heads in W_O."""
    turned = {name: x.mT if re.search(r"\.W_(?!pos|U)", name) else x for name, x in weights.items()}
    heads = len(weights["blocks.0.attn.W_Q"])
    joined = {name: x for name, x in turned.items() if name.endswith(".W_O")}
    for W_O in joined.values():
        if len(W_O) % heads:
            raise GlassnetError(f"W_O's {len(W_O)} inputs do not divide among {heads} heads")
    return turned | {name: W_O.unflatten(0, (heads, -1)) for name, W_O in joined.items()}


def _shape(weights: dict[str, Tensor], **sizes: Any) -> Shape:
    layers = {name.split(".")[1] for name in weights if name.startswith("blocks.")}
    try:
        return Shape(layers=max(1, len(layers)), **sizes)
    except ValidationError as error:
        first = error.errors()[0]
        raise GlassnetError(f"its {first['loc'][0]} is {first['input']}: {first['msg'].lower()}") from None


def _build(weights: dict[str, Tensor], activation: Nonlinearity) -> Transformer:
    modulus, W_Q = len(weights["embed.W_E"]) - 1, weights["blocks.0.attn.W_Q"]
    if not 3 <= modulus <= MAX_MODULUS:
        raise GlassnetError(
            f"its {modulus + 1} tokens imply modulus {modulus}; the limits are 3 and {MAX_MODULUS}"
        )
    sizes = {"d_model": W_Q.shape[-2], "heads": len(W_Q), "d_head": W_Q.shape[-1]}
    shape = _shape(weights, **sizes, d_mlp=weights["blocks.0.mlp.W_in"].shape[-1], activation=activation)
    shape.check_fits(modulus)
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
