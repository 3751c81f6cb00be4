"""A user's own function or estimator, in the place of glassnet's network."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ...attribution.any_model import attribute_any, outputs_of, prediction_function
from ...attribution.problem import as_floats, evaluating
from ...attribution.results import Attribution
from ...base.errors import GlassnetError
from ...tables.formats import category_key
from ...tables.names import find_name
from ...tables.splitting import Split
from ...tables.table import Table, typed_labels


@dataclass
class OwnModel:
    """One that is fitted is used as it is. One that is not is fitted on each split's training rows."""

    model: Any
    frame: pd.DataFrame | None  # the user's own cells, if the table came from Python
    fitted: list[Any] = field(default_factory=list)  # one for each split

    @property
    def is_fitted(self) -> bool:
        try:
            if isinstance(self.model, BaseEstimator):
                check_is_fitted(self.model)
        except NotFittedError:
            return False
        return True

    @property
    def task(self) -> str:
        if not isinstance(self.model, BaseEstimator):
            return "auto"
        return (
            "classification"
            if is_classifier(self.model)
            else "regression"
            if is_regressor(self.model)
            else "auto"
        )

    def features(self, target: str, dropped: list[str]) -> list[str] | None:
        """The columns that it takes, in order. None leaves that to glassnet."""
        if hasattr(self.model, "feature_names_in_"):
            return [*map(str, self.model.feature_names_in_)]
        if self.frame is None or not self.is_fitted:
            return None
        names = [*map(str, self.frame.columns)]
        left_out = {find_name(name, names) for name in [target, *dropped]}
        return [name for place, name in enumerate(names) if place not in left_out]

    def inputs(self, table: Table, rows: np.ndarray) -> Any:
        """With the columns in the table's order."""
        if self.frame is None:
            return table.features.iloc[rows]
        names = [*map(str, self.frame.columns)]
        places = [find_name(format.name, names) for format in table.formats]
        return self.frame.iloc[:, places].take(table.source_rows[rows] - 1)

    def fit(self, table: Table, split: Split) -> Any:
        self.fitted.append(self.model if self.is_fitted else self._fitted_copy(table, split))
        return self.fitted[-1]

    def _fitted_copy(self, table: Table, split: Split) -> Any:
        targets = table.targets[split.train]
        labels = typed_labels(table.classes, table.label_type)[targets] if table.classes else targets
        try:
            return clone(self.model).fit(self.inputs(table, split.train), labels)
        except (TypeError, ValueError) as error:
            raise GlassnetError(f"the model cannot be fitted to this table: {error}") from error

    def predictions(self, table: Table, model: Any, rows: np.ndarray) -> np.ndarray:
        """Values [row], or probabilities [row, class]."""
        if isinstance(model, torch.nn.Module):
            with evaluating(model):
                outputs = outputs_of(model, as_floats(self.inputs(table, rows), model, "table"))
        else:
            outputs = outputs_of(prediction_function(model), self._as_taken(model, self.inputs(table, rows)))
        if not table.classes:
            if outputs.shape[1] > 1:
                raise GlassnetError(
                    f"the model gives {outputs.shape[1]} outputs, and the target is one number"
                )
            return outputs[:, 0]
        if outputs.shape[1] == 1 and len(table.classes) == 2:
            outputs = np.hstack([1 - outputs, outputs])
        places = self._class_places(table, model, outputs.shape[1])
        if not ((outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-3)):
            raise GlassnetError(
                "for classes, the model must give probabilities; end it with a softmax or a sigmoid"
            )
        return outputs @ np.eye(len(table.classes))[places]

    def attribute(
        self, table: Table, model: Any, rows: np.ndarray, background: np.ndarray, **options: Any
    ) -> Attribution:
        """Of the value, of the second of two classes' probability, or of each class's."""
        own, others = (self.inputs(table, each) for each in (rows, background))
        result = attribute_any(model, self._as_taken(model, own), self._as_taken(model, others), **options)
        taken = [*map(str, getattr(model, "feature_names_in_", own.columns))]
        players, outputs = [taken.index(str(name)) for name in own.columns], np.eye(len(result.base_values))
        if len(outputs) > 1:
            outputs = np.eye(len(table.classes))[self._class_places(table, model, len(outputs))]
            outputs = outputs[:, 1:] if len(table.classes) == 2 else outputs
        values, errors = (each[:, players] @ outputs for each in (result.values, result.standard_errors))
        return Attribution(values, result.base_values @ outputs, errors, result.exact, result.method)

    @staticmethod
    def _as_taken(model: Any, inputs: pd.DataFrame) -> Any:
        if hasattr(model, "feature_names_in_"):
            return inputs.iloc[
                :, [find_name(str(x), [*map(str, inputs.columns)]) for x in model.feature_names_in_]
            ]
        return inputs.to_numpy() if isinstance(model, BaseEstimator) else inputs

    @staticmethod
    def _class_places(table: Table, model: Any, outputs: int) -> list[int]:
        known = [category_key(label) for label in table.classes]
        own = [category_key(str(label)) for label in getattr(model, "classes_", table.classes)]
        if len(own) != outputs or not set(own) <= set(known):
            raise GlassnetError(
                f"the model's {outputs} outputs do not match the classes {', '.join(table.classes)}; "
                "it must give a probability for each"
            )
        return [known.index(key) for key in own]
