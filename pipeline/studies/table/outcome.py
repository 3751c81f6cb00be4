"""Everything that a table study has computed, read back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ... import storage
from ...tables.splitting import Split
from ...tables.table import Table
from ..study import Study
from . import files
from .explained import Explained


@dataclass(frozen=True)
class Outcome:
    table: Table
    split: Split
    fits: files.Fits
    explained: Explained

    @classmethod
    def load(cls, study: Study) -> Self:
        return cls(
            Table.load(study.results / files.TABLE),
            storage.load(study.results / files.SPLITS, list[files.EncodedSplit])[0].rows,
            storage.load(study.results / files.FITS, files.Fits),
            storage.load(study.results / files.EXPLAINED, Explained),
        )

    @property
    def names(self) -> list[str]:
        return list(self.table.features.columns)

    @property
    def ranking(self) -> list[str]:
        return [self.names[feature] for feature in self.explained.order]

    @property
    def explained_features(self) -> pd.DataFrame:
        return self.table.features.iloc[self.explained.rows]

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
