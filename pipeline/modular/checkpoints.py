"""A model with what is known about it, and the file that holds them: glassnet's own, or somebody else's."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import safetensors.torch
import torch
from jaxtyping import Bool, Int
from pydantic import BaseModel, Field, NonNegativeInt
from torch import Tensor

from ..base.errors import GlassnetError
from ..base.files import whole_file
from ..base.storage import HEADER_KEY
from .layouts import layout_of, model_from, recorded_in, state_dict_in
from .operations import Operation, is_file_name, operation_named
from .pair_model import PairModel
from .pickles import MAX_BYTES, read_pickle
from .settings import Architecture, Nonlinearity, Rate

FORMAT_VERSION = 2
ANSWERS = "operation.answers"  # the tensor that holds a table which no name stands for
# Fields of `Shape` that the weights do not always show.
GUESSED = ("activation", "attention_rate", "layer_norm")
PARTS = {*GUESSED, "architecture", "equals_token"}


@dataclass(frozen=True)
class Checkpoint:
    model: PairModel
    operation: Operation
    is_training: Bool[Tensor, " pair"] | None = None  # over the valid pairs; None if the file does not say
    settings: dict[str, Any] = field(default_factory=dict)
    epoch: int | None = None
    layout: str = "glassnet"  # of the file that the weights first came from
    # What neither that file nor the user said: "operation", or any of GUESSED.
    unrecorded: list[str] = field(default_factory=list)
    tried: dict[str, dict[str, float]] = field(default_factory=dict)  # the loss under their other values

    @property
    def tokens(self) -> Int[Tensor, "pair 3"]:
        """`a b =` for every pair that has an answer."""
        return torch.from_numpy(self.operation.tokens)

    @property
    def labels(self) -> Int[Tensor, " pair"]:
        return torch.from_numpy(self.operation.labels)

    def to_bytes(self) -> bytes:
        """The state dict as it is, with the rest as metadata. It is version 1 if that holds it all."""
        tensors, operation = self.model.state_dict(), self.operation
        known = vars(self) | self.model.shape.model_dump(include=PARTS) | {"operation": operation.name}
        if self.is_training is not None:
            known["training_pairs"] = _pair_numbers(operation)[self.is_training].tolist()
        if not operation.follows_from_name:
            tensors[ANSWERS] = torch.from_numpy(operation.answers).short().contiguous()
            known |= {"formula": operation.formula, "elements": operation.elements}
        header = Metadata.model_validate(known).model_dump(exclude_defaults=True)
        is_first = self.model.shape.layers == 1 and list(header) == ["settings", "epoch", "training_pairs"]
        header = {"format_version": 1 if is_first else FORMAT_VERSION, **header}
        return safetensors.torch.save(tensors, {HEADER_KEY: json.dumps(header)})

    def save(self, path: Path) -> None:
        with whole_file(path) as draft:
            draft.write_bytes(self.to_bytes())


class Metadata(BaseModel):
    """Of glassnet's own files. Values at their defaults are not written."""

    settings: dict[str, Any] = {}
    epoch: int | None = None
    training_pairs: Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None  # each as a·p + b
    operation: str = "add"
    formula: str = ""  # only beside the tensor ANSWERS, like `elements`
    elements: list[str] = []
    architecture: Architecture = "transformer"
    activation: Nonlinearity = "relu"
    layer_norm: bool = False
    attention_rate: Rate = 1
    equals_token: bool = True
    layout: str = "glassnet"
    unrecorded: list[str] = []
    tried: dict[str, dict[str, float]] = {}


def _pair_numbers(operation: Operation) -> Tensor:
    return torch.from_numpy(np.flatnonzero(operation.is_valid))


def load_checkpoint(path: Path, given: Mapping[str, Any] | None = None) -> Checkpoint:
    """`given` holds fields of `Shape`, which win over the file's.

    Somebody else's file is taken to add, until `circuits.identification` has found what it computes.
    """
    if not path.is_file():
        raise GlassnetError(f"no such file: {path}")
    if path.stat().st_size > MAX_BYTES:
        raise GlassnetError(f"{path.name} is larger than the limit of {MAX_BYTES >> 30} GB")
    try:
        content, header = _read(path)
        if header:
            return _own(content, header, given or {})
        weights = state_dict_in(content)
        model = model_from(weights, known := {**recorded_in(content), **(given or {})})
    except GlassnetError as problem:
        raise GlassnetError(f"{path.name}: {problem}") from None
    guessed = GUESSED[:1] if model.shape.architecture == "mlp" else GUESSED[: 3 - model.shape.layer_norm]
    unrecorded = ["operation", *(name for name in guessed if name not in known)]
    return Checkpoint(
        model, operation_named("add", model.modulus), layout=layout_of(weights), unrecorded=unrecorded
    )


def _own(content: dict[str, Tensor], header: Metadata, given: Mapping[str, Any]) -> Checkpoint:
    answers = content.pop(ANSWERS, None)
    model = model_from(state_dict_in(content), {**header.model_dump(include=PARTS), **given})
    operation, p = _operation(header, answers, model.modulus), model.modulus
    known = header.model_dump(include={"settings", "epoch", "layout"})
    unrecorded = [name for name in header.unrecorded if name not in given]
    tried = {name: losses for name, losses in header.tried.items() if name not in given}
    checkpoint = Checkpoint(model, operation, **known, unrecorded=unrecorded, tried=tried)
    if (
        operation.answers.shape != (p, p)
        or operation.answers.max() >= p
        or len(header.elements) not in (0, p)
    ):
        raise GlassnetError("it is damaged, as its operation does not fit its weights")
    if header.training_pairs is None:
        return checkpoint
    numbers = _pair_numbers(operation)
    if not set(header.training_pairs) <= set(numbers.tolist()):
        raise GlassnetError("it is damaged, as its training pairs do not fit its modulus")
    return replace(checkpoint, is_training=torch.isin(numbers, torch.tensor(header.training_pairs)))


def _operation(header: Metadata, answers: Tensor | None, modulus: int) -> Operation:
    if answers is not None:
        return Operation(header.operation, header.formula, answers.long().numpy(), False, header.elements)
    if is_file_name(header.operation):  # a checkpoint must not make glassnet open another file
        raise GlassnetError("it is damaged, as its table of answers is missing")
    return operation_named(header.operation, modulus)


def _read(path: Path) -> tuple[Any, Metadata | None]:
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"
    try:
        if not is_safetensors:
            return read_pickle(path), None
        with safetensors.safe_open(path, framework="pt") as tensors:
            content = tensors.get_tensors()
            header = json.loads((tensors.metadata() or {}).get(HEADER_KEY, "null"))
        if header is None or header["format_version"] <= FORMAT_VERSION:
            return content, None if header is None else Metadata.model_validate(header)
    except GlassnetError:
        raise
    except Exception:  # a damaged file fails in a dozen ways, none of them documented
        raise GlassnetError("it is truncated, damaged, or not a PyTorch or safetensors checkpoint") from None
    raise GlassnetError("it was written by a newer glassnet; upgrade glassnet to read it")
