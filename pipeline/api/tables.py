"""Train on a table and explain the model from Python, leaving no files and no MLflow run."""

import os
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import shap

from ..attribution.explanation import as_explanation
from ..base.errors import GlassnetError
from ..base.workspace import SHIPPED
from ..configuration.compose import compose
from ..studies.study import Study
from ..studies.table.predictor import load_predictor
from ..studies.table.results import TableResults
from .reports import Reported, run_and_collect, scratch_folder
from .torch_state import usual_torch


@dataclass(frozen=True)
class ExplainedTable(Reported):
    explanation: shap.Explanation = field(repr=False)  # of test rows
    # Those rows' lines in the file, or their places in the DataFrame from 1.
    rows: list[int] = field(repr=False)
    predictor: Any = field(repr=False)  # as from `load_predictor`, or your own model, fitted


def explain(
    table: pd.DataFrame | str | Path, target: str, model: Any = None, **settings: Any
) -> ExplainedTable:
    """Predict the column `target` from the others, and explain the model, as `glassnet explain` does.

    Args:
        table: A DataFrame, or the path of a table.
        target: The column to predict.
        model: Your own function, estimator or pipeline, to explain in place of glassnet's network. One
            that is not yet fitted is fitted on each split's training rows.
        settings: Any of a table study's, such as `drop=["id"]`, `split="time"` or `refit=True`.
    """
    given: dict[str, Any] = {"frame": table} if isinstance(table, pd.DataFrame) else {}
    if not given and not isinstance(table, str | os.PathLike):
        raise GlassnetError(f"the table is a {type(table).__name__}; pass a DataFrame or a path")
    named = {"file": "a DataFrame" if given else table, "target": str(target)}
    if model is not None:
        from ..studies.table.own_model import OwnModel

        given["model"] = OwnModel(model, given.get("frame"))
        named |= {} if given["model"].task == "auto" else {"task": given["model"].task}
    composed = compose("table", named, settings, conf=SHIPPED / "conf")

    # A model of the caller's own may rely on the state that torch is in.
    with scratch_folder() as folder, usual_torch() if model is None else nullcontext():
        study = Study.in_folder(Path(composed["file"]).name, composed, folder, given=given)
        reported, results = run_and_collect(study), TableResults.load(study)
        cells = results.explained_features.to_numpy()
        return ExplainedTable(
            *reported,
            as_explanation(results.explained.shapley, cells, results.names, results.outputs),
            results.table.source_rows[results.explained.rows].tolist(),
            load_predictor(study.downloads / study.model_file.name)
            if model is None
            else given["model"].fitted[0],
        )
