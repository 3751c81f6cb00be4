"""The files of a table study, inside its results folder. Split 0 is the one explained in full."""

from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from ...networks.weights import Weights
from ...scaling import Scale
from ...tables.encoding import Encoder
from ...tables.splitting import Split
from ...validation import Task

TABLE = "prepared/table.safetensors"
SPLITS = "prepared/splits.safetensors"
MODEL = "training/model.safetensors"
FITS = "training/fits.safetensors"
EXPLAINED = "attribution/explained.safetensors"
SECONDS = "attribution/seconds.json"  # apart, as times differ from run to run


@dataclass(frozen=True)
class EncodedSplit:
    rows: Split
    encoder: Encoder


@dataclass(frozen=True)
class SavedModel:
    """A network with its preprocessing."""

    encoder: Encoder
    weights: Weights
    task: Task
    target: str
    classes: list[str]
    scale: Scale = field(default_factory=Scale)  # of the target; version 1 has it inside the weights


@dataclass(frozen=True)
class Fits:
    networks: list[Weights]
    scales: list[Scale]
    scores: Float[np.ndarray, " split"]
    baseline_scores: Float[np.ndarray, " split"]
    constant_scores: Float[np.ndarray, " split"]
    predictions: np.ndarray  # of split 0's test rows: values, or class probabilities
    curves: dict[str, list[float]]
    key: str
