"""What the steps of a table study hand on. Split 0 is the one explained in full."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from ...attribution.results import Attribution, MethodResult
from ...base.scaling import Scale
from ...base.settings import Task
from ...networks.models import TrainedNetwork, Weights
from ...tables.encoding import Encoder, Levels
from ...tables.splitting import Split
from ...tables.table import Table
from ..study import ATTRIBUTION, PREPARED, TRAINING, Seconds, Study

RARE = "(rare)"


@dataclass(frozen=True)
class EncodedSplit:
    rows: Split
    encoder: Encoder


@dataclass(frozen=True)
class Prepared:
    table: Table
    splits: list[EncodedSplit]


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
    networks: list[TrainedNetwork]
    scores: dict[str, Float[np.ndarray, " split"]]  # of "network", and of each baseline
    predictions: np.ndarray  # of split 0's test rows: values, or class probabilities
    key: str


@dataclass(frozen=True)
class Explained:
    rows: Int[np.ndarray, " row"]  # places in the table
    shapley: Attribution
    other_methods: list[MethodResult]
    importance: Float[np.ndarray, "split feature"]  # the mean absolute Shapley value

    @property
    def order(self) -> list[int]:
        """The features of split 0, most important first."""
        return np.argsort(-self.importance[0], kind="stable").tolist()

    @property
    def ranks(self) -> Int[np.ndarray, "split feature"]:
        """From 1. Features that tie, as ignored ones do, share the last of their places."""
        return np.stack([len(sizes) - np.searchsorted(np.sort(sizes), sizes) for sizes in self.importance])


@dataclass(frozen=True)
class TableResults:
    table: Table
    split: Split
    encoder: Encoder
    fits: Fits
    explained: Explained
    seconds: Seconds

    @classmethod
    def load(cls, study: Study) -> Self:
        prepared = study.load(PREPARED, Prepared)
        return cls(
            prepared.table,
            prepared.splits[0].rows,
            prepared.splits[0].encoder,
            study.load(TRAINING, Fits),
            study.load(ATTRIBUTION, Explained),
            study.load(ATTRIBUTION, Seconds),
        )

    @cached_property
    def names(self) -> list[str]:
        return list(self.table.features.columns)

    @property
    def ranking(self) -> list[str]:
        return [self.names[feature] for feature in self.explained.order]

    @property
    def explained_features(self) -> pd.DataFrame:
        return self.table.features.iloc[self.explained.rows]

    @cached_property
    def shown_features(self) -> pd.DataFrame:
        """For figures that get passed around: the levels that the model does not name are pooled."""
        shown = self.explained_features.copy()
        for name, code in zip(self.names, self.encoder.codes, strict=True):
            if isinstance(code, Levels):
                cells = shown[name].astype(object)
                pooled = cells.where(cells.isna() | cells.isin(code.labels), RARE)
                shown[name] = pd.Categorical(pooled, [*dict.fromkeys(filter(None, [*code.labels, RARE]))])
        return shown

    @property
    def explained_predictions(self) -> np.ndarray:
        return self.fits.predictions[np.searchsorted(self.split.test, self.explained.rows)]

    @property
    def score_name(self) -> str:
        return "R²" if self.table.task == "regression" else "accuracy"

    @property
    def outputs(self) -> list[str]:
        """What each of the network's outputs is, and so the unit of its attributions."""
        classes = self.table.classes
        if self.table.task == "regression":
            return [self.table.target_name]
        return (
            [f"log-odds of {classes[1]}"] if len(classes) == 2 else [f"logit of {name}" for name in classes]
        )
