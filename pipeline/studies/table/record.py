"""A table study's summary and metrics."""

import re

from ..recording import save_record
from ..study import Study
from . import files
from .outcome import Outcome
from .workbook import ROW_FILES


def record(study: Study) -> None:
    outcome = Outcome.load(study)
    table, fits, explained = outcome.table, outcome.fits, outcome.explained
    metrics = {
        "score": fits.scores[0],
        "baseline_score": fits.baseline_scores[0],
        "mean_score": fits.scores.mean(),
        "mean_baseline_score": fits.baseline_scores.mean(),
        "score_deviation": fits.scores.std(ddof=1) if len(fits.scores) > 1 else None,
    }
    for method in explained.other_methods:
        name = re.sub(r"\W+", "_", method.name.lower().replace("×", "times"))
        metrics |= {f"{name}_error": method.error, f"{name}_rank_agreement": method.rank_agreement}
    summary = {
        "task": table.task,
        "target": table.target_name,
        "classes": table.classes,
        "rows": len(table.targets),
        "rows_left_out": table.left_out,
        "rows_explained": len(explained.rows),
        "features": outcome.names,
        "ranking": outcome.ranking,
        "importance": dict(zip(outcome.names, explained.importance[0].tolist(), strict=True)),
        "exact": explained.shapley.exact,
        "splits": len(fits.scores),
        **metrics,
    }
    save_record(
        study,
        summary,
        model=study.results / files.MODEL,
        loads_in_mlflow=True,
        private=[] if study.settings["log_rows"] else ROW_FILES,
        metrics=metrics,
        curves=[fits.curves],
        training=fits.key,
        tags={"top_feature": outcome.ranking[0], "score": outcome.score_name},
    )
