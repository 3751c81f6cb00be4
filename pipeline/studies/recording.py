"""Write a study's MLflow record."""

import os
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..files import files_under, whole_file, write_json
from ..tracking.record import Record
from .study import Study

SUMMARY = "summary.json"


def save_record(
    study: Study,
    summary: dict[str, Any],
    *,
    model: Path | None,
    loads_in_mlflow: bool = False,
    private: Collection[str] = (),
    **content: Any,
) -> None:
    """`content` holds the record's metrics, curves, training key and tags.

    The figures and downloads must be there already. Those named in `private` stay out of MLflow.
    """

    def from_story(path: Path) -> str:
        return Path(os.path.relpath(path, study.story)).as_posix()

    write_json(study.story / SUMMARY, summary)
    study.downloads.mkdir(parents=True, exist_ok=True)
    if model:
        with whole_file(study.downloads / model.name) as draft:
            shutil.copyfile(model, draft)
        if loads_in_mlflow:
            content["model"] = from_story(study.downloads / model.name)
    files = {"": [SUMMARY]} | {
        inside: [from_story(file) for file in files_under(folder) if file.name not in private]
        for inside, folder in (("figures", study.figures), ("downloads", study.downloads))
    }
    record = Record(study.experiment, study.run_name, study.parameters, files=files, **content)
    record.save(study.story)
