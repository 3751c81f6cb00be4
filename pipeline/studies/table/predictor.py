"""A saved table model that predicts and explains raw rows. MLflow loads it through `_load_pyfunc`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError

from ...attribution.results import Attribution
from ...base import storage
from ...base.errors import GlassnetError
from ...networks.models import predictions_of
from ...tables.encoding import Levels
from ...tables.names import counted
from ...tables.table import output_names, typed_labels
from .saved import BACKGROUND, Background, SavedModel

if TYPE_CHECKING:
    import shap


class UnfamiliarRows(UserWarning):
    """Some cells are unlike any that the model was trained on."""


class Predictor:
    """Takes raw rows: a DataFrame, dicts, or an array with the columns of `feature_names_in_`."""

    def __init__(self, saved: SavedModel, background: np.ndarray | None = None) -> None:
        self.saved, self.background, self.network = saved, background, saved.network
        self.feature_names_in_ = np.array(saved.encoder.names, object)
        self.classes_ = typed_labels(saved.classes, saved.label_type) if saved.classes else None

    def predict(self, rows: Any, params: Mapping[str, Any] | None = None) -> Any:
        """The target's values, or its classes. Through MLflow, `params` may ask for `probabilities`."""
        if params and params.get("probabilities"):
            return pd.DataFrame(self.predict_proba(rows), columns=self.saved.classes)
        outputs = self.outputs(self._features(rows))
        return outputs if self.classes_ is None else self.classes_[outputs.argmax(axis=1)]

    def predict_proba(self, rows: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        if self.classes_ is None:
            raise GlassnetError(f'"{self.saved.target}" is a number, so it has no probabilities; use predict')
        return self.outputs(self._features(rows))

    def explain(self, rows: Any) -> "shap.Explanation":
        """A Shapley value for each source column, in the target's units, or in log-odds or logits."""
        from ...attribution.explanation import as_explanation

        features, saved = self._features(rows), self.saved
        outputs = output_names(saved.target, saved.classes)
        return as_explanation(self.attribute(features), features.to_numpy(), saved.encoder.names, outputs)

    def outputs(self, features: pd.DataFrame) -> np.ndarray:
        return predictions_of(self.network, self.saved.encoder.encode(features), self.saved.task)

    def attribute(self, features: pd.DataFrame, **options: Any) -> Attribution:
        from ...attribution.engine import attribute

        encoder = self.saved.encoder
        inputs = encoder.encode(features)
        # Every input has mean zero on the training rows.
        background = np.zeros((1, encoder.width), np.float32) if self.background is None else self.background
        model = self.network.module_for(inputs, background)
        result = attribute(model, inputs, background, players=encoder.players, **options).undone(
            self.network.scale
        )
        if self.background is None:
            why = f"That row is the training rows' average, as the model has no {BACKGROUND} beside it."
            return replace(result, method=f"{result.method} {why}")
        return result

    def unfamiliar(self, features: pd.DataFrame) -> str:
        """A message that counts unknown categories and far values, or nothing."""
        found = []
        for name, code in zip(self.saved.encoder.names, self.saved.encoder.codes, strict=True):
            if count := int(code.strangers(features[name]).sum()):
                unknown = (
                    "an unseen or rare category"
                    if isinstance(code, Levels)
                    else "a value far outside the training range"
                )
                found.append(f'{counted(count, "row")} with {unknown} in "{name}"')
        if count := int(features.isna().all(axis=1).sum()):
            found.append(f"{counted(count, 'row')} with every feature missing")
        return f"trust these predictions less: {'; '.join(found)}" if found else ""

    def _features(self, rows: Any) -> pd.DataFrame:
        features = self.saved.encoder.parse_frame(self._as_frame(rows))
        if message := self.unfamiliar(features):
            warnings.warn(message, UnfamiliarRows, stacklevel=3)
        return features

    def _as_frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, pd.Series) or (
            isinstance(rows, Mapping) and not any(map(np.ndim, rows.values()))
        ):
            rows = [dict(rows)]
        elif isinstance(rows, list | np.ndarray) and len(rows) and np.isscalar(rows[0]):
            rows = [rows]
        try:
            frame = pd.DataFrame(rows)
        except (TypeError, ValueError) as error:
            raise GlassnetError(f"the rows do not form a table: {error}") from None
        if len(frame) == 1 and all(isinstance(cell, list) for cell in frame.iloc[0]):
            frame = frame.explode(list(frame.columns))  # MLflow takes a dict of lists of text for one row
        names = self.saved.encoder.names
        if list(frame.columns) != list(range(frame.shape[1])) or set(names) <= set(map(str, frame.columns)):
            return frame
        if frame.shape[1] != len(names):
            raise GlassnetError(
                f"rows without names need these {len(names)} columns, in order: {', '.join(names)}"
            )
        return frame.set_axis(names, axis=1)


def load_predictor(path: str | Path) -> Predictor:
    """Load the `model.safetensors` of a table study. Nothing in it is unpickled.

    To explain against the training rows, it needs the `background.safetensors` that was saved beside it.
    """
    path = Path(path)
    if not path.is_file():
        raise GlassnetError(f"no such file: {path}")
    saved = _load(path, SavedModel, "a table model")
    if not path.with_name(BACKGROUND).is_file():
        return Predictor(saved)
    background = _load(path.with_name(BACKGROUND), Background, "a background")
    return Predictor(saved, background.inputs if background.model == saved.mark else None)


def _load[Result](path: Path, kind: type[Result], what: str) -> Result:
    try:
        return storage.load(path, kind)
    except GlassnetError:
        raise
    except SafetensorError, KeyError, TypeError, ValueError:
        raise GlassnetError(f"{path} is damaged, or is not {what} that glassnet saved") from None


def _load_pyfunc(path: str) -> Predictor:
    """Stored MLflow models name this module and this function, so neither may move."""
    return load_predictor(path)
