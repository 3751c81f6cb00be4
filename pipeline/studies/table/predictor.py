"""A saved table model that predicts on raw rows. MLflow loads it through `_load_pyfunc`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...base import storage
from ...networks.models import TrainedNetwork, predictions_of
from .results import SavedModel


class Predictor:
    def __init__(self, path: str | Path) -> None:
        self.saved = storage.load(Path(path), SavedModel)
        self.network = TrainedNetwork(self.saved.weights, self.saved.scale)

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> np.ndarray:
        """The target's values or class names, for rows as they stand in the file."""
        inputs = self.saved.encoder.encode_raw(model_input)
        outputs = predictions_of(self.network, inputs, self.saved.task)
        return outputs if self.saved.task == "regression" else np.array(self.saved.classes)[outputs.argmax(1)]


def _load_pyfunc(path: str) -> Predictor:
    """Stored MLflow models name this module and this function, so neither may move."""
    return Predictor(path)
