"""Train on a table and explain the model from Python, leaving no files and no MLflow run."""

import html
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
import shap

from ..attribution.explanation import as_explanation
from ..base.errors import GlassnetError
from ..base.files import files_under, read_json, whole_file
from ..base.workspace import SHIPPED
from ..configuration.compose import compose
from ..reporting.output_folder import replacing, run_into_folder
from ..reporting.record import SUMMARY
from ..reporting.report import PAGE
from ..studies.study import Study
from ..studies.table.predictor import load_predictor
from ..studies.table.results import TableResults


@dataclass(frozen=True)
class ExplainedTable:
    findings: list[str]
    summary: dict[str, Any] = field(repr=False)
    explanation: shap.Explanation = field(repr=False)  # of test rows
    rows: list[int] = field(
        repr=False
    )  # those rows' lines in the file, or their places in the DataFrame from 1
    predictor: Any = field(repr=False)  # as from `load_predictor`, or your own model, fitted
    files: dict[Path, bytes] = field(repr=False)

    def save(self, folder: str | Path) -> None:
        """Write what `glassnet explain --out` does."""
        with replacing(Path(folder)) as draft:
            for name, content in self.files.items():
                with whole_file(draft / name) as file:
                    file.write_bytes(content)

    def _repr_html_(self) -> str:
        page = html.escape(self.files[Path(PAGE)].decode())
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 40rem; border: 0"></iframe>'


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
    layers = (
        {k: os.fspath(x) if isinstance(x, Path) else x for k, x in each.items()} for each in (named, settings)
    )
    composed = compose("table", *layers, conf=SHIPPED / "conf")

    with tempfile.TemporaryDirectory() as scratch, mpl.rc_context():
        study = Study.in_folder(Path(composed["file"]).name, composed, folder := Path(scratch), given=given)
        report, results = run_into_folder(study), TableResults.load(study)
        cells = results.explained_features.to_numpy()
        return ExplainedTable(
            report.findings,
            read_json(folder / SUMMARY),
            as_explanation(results.explained.shapley, cells, results.names, results.outputs),
            results.table.source_rows[results.explained.rows].tolist(),
            load_predictor(study.downloads / study.model_file.name)
            if model is None
            else given["model"].fitted[0],
            {
                x.relative_to(folder): x.read_bytes()
                for x in files_under(folder)
                if study.results not in x.parents
            },
        )
