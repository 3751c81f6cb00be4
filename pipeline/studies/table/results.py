"""What the steps of a table study hand on. Split 0 is the one explained in full."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from ...attribution.results import Attribution, MethodResult
from ...networks.models import TrainedNetwork
from ...networks.scores import Scores
from ...tables.encoding import Encoder, Levels
from ...tables.leaks import Leak
from ...tables.splitting import Scheme, Split
from ...tables.table import Table, output_names
from ..study import ATTRIBUTION, PREPARED, TRAINING, Seconds, Study

RARE = "(rare)"


@dataclass(frozen=True)
class EncodedSplit:
    rows: Split
    encoder: Encoder
    groups: np.ndarray | None  # of the training rows


@dataclass(frozen=True)
class Prepared:
    table: Table
    scheme: Scheme
    splits: list[EncodedSplit]
    random: EncodedSplit | None  # to compare with, if the scheme is not random itself
    whole: EncodedSplit | None  # every row, for the model that is refitted


@dataclass(frozen=True)
class Fits:
    networks: list[TrainedNetwork]  # none if the model is the user's own
    scores: dict[str, Scores]  # of "model", and of each baseline
    on_random_split: dict[str, float]
    predictions: np.ndarray  # of split 0's test rows: values, or class probabilities
    leaks: list[Leak]
    key: str


@dataclass(frozen=True)
class Explained:
    rows: Int[np.ndarray, " row"]  # places in the table
    shapley: Attribution
    other_methods: list[MethodResult]
    importance: Float[np.ndarray, "split feature"]  # the mean absolute Shapley value
    training_rows: Int[np.ndarray, " row"]  # as many as `max_rows` leaves room for
    of_training_rows: Attribution | None

    @property
    def mean_importance(self) -> Float[np.ndarray, " feature"]:
        return self.importance.mean(axis=0)

    @property
    def order(self) -> list[int]:
        """The features, most important over all the splits first."""
        return np.argsort(-self.mean_importance, kind="stable").tolist()

    @property
    def ranks(self) -> Int[np.ndarray, "split feature"]:
        """From 1. Features that tie, as ignored ones do, share the last of their places."""
        return np.stack([len(sizes) - np.searchsorted(np.sort(sizes), sizes) for sizes in self.importance])


@dataclass(frozen=True)
class TableResults:
    table: Table
    scheme: Scheme
    split: Split
    encoder: Encoder
    whole: EncodedSplit | None
    fits: Fits
    explained: Explained
    seconds: Seconds
    was_fitted_before: bool  # a user's own model, which may have seen the test rows

    @classmethod
    def load(cls, study: Study) -> Self:
        prepared = study.load(PREPARED, Prepared)
        return cls(
            prepared.table,
            prepared.scheme,
            prepared.splits[0].rows,
            prepared.splits[0].encoder,
            prepared.whole,
            study.load(TRAINING, Fits),
            study.load(ATTRIBUTION, Explained),
            study.load(ATTRIBUTION, Seconds),
            "model" in study.given and study.given["model"].is_fitted,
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
    def noun(self) -> str:
        return "network" if self.fits.networks else "model"

    @property
    def outputs(self) -> list[str]:
        return output_names(
            self.table.target_name, self.table.classes, of_probabilities=not self.fits.networks
        )
