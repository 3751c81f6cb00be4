"""Write a study's MLflow record."""

import os
import shutil
from pathlib import Path
from typing import Any

from ..files import whole_file, write_json
from ..tracking.record import Record
from .study import Study

SUMMARY = "summary.json"


def save_record(
    study: Study,
    summary: dict[str, Any],
    *,
    model: Path | None,
    loads_in_mlflow: bool = False,
    **content: Any,
) -> None:
    """`content` holds the record's metrics, curves, training key and tags."""

    def from_story(path: Path) -> str:
        return Path(os.path.relpath(path, study.story)).as_posix()

    write_json(study.story / SUMMARY, summary)
    artifacts = {"": SUMMARY, "figures": from_story(study.figures), "downloads": from_story(study.downloads)}
    study.downloads.mkdir(parents=True, exist_ok=True)
    if model:
        with whole_file(study.downloads / model.name) as draft:
            shutil.copyfile(model, draft)
        if loads_in_mlflow:
            content["predictor"] = from_story(study.downloads / model.name)
    record = Record(study.experiment, study.run_name, study.parameters, artifacts=artifacts, **content)
    record.save(study.story)
