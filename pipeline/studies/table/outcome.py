"""Everything that a table study has computed, read back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ... import storage
from ...tables.encoding import Encoder, Levels
from ...tables.splitting import Split
from ...tables.table import Table
from ..study import Study
from . import files
from .explained import Explained

RARE = "(rare)"


@dataclass(frozen=True)
class Outcome:
    table: Table
    split: Split
    encoder: Encoder
    fits: files.Fits
    explained: Explained

    @classmethod
    def load(cls, study: Study) -> Self:
        first = storage.load(study.results / files.SPLITS, list[files.EncodedSplit])[0]
        return cls(
            storage.load(study.results / files.TABLE, Table),
            first.rows,
            first.encoder,
            storage.load(study.results / files.FITS, files.Fits),
            storage.load(study.results / files.EXPLAINED, Explained),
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
