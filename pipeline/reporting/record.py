"""What MLflow is to show of one finished study, as a file beside its results."""

import os
import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from ..base.files import digest, files_under, read_json, whole_file, write_json
from ..studies.kinds import kind_of
from ..studies.study import Study
from .report import Report

RECORD, SUMMARY = "record.json", "summary.json"
# Values that say which study this is, or that are the usual ones, rather than how this run differs.
UNREMARKABLE = {("preset", "default"), ("device", "auto")}
IDENTIFYING = {"file", "target", "shape"}


@dataclass(frozen=True)
class Record:
    experiment: str
    name: str
    parameters: dict[str, Any]
    metrics: dict[str, float | None]  # None where there is nothing to measure
    curves: list[dict[str, list[float]]] = field(default_factory=list)  # each with its own "epoch"
    training: str | None = None  # the key under which the curves may already have been logged
    tags: dict[str, str] = field(default_factory=dict)
    # By their folder in MLflow. Each is listed, as a folder may also hold rows, or files of the user's own.
    # Paths are relative to the record's own folder, so the project can move.
    files: dict[str, list[str]] = field(default_factory=dict)
    model: str | None = None  # a saved table model, to log as a model that MLflow can load

    def save(self, folder: Path) -> None:
        write_json(folder / RECORD, self)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / RECORD).is_file()

    @classmethod
    def load(cls, folder: Path) -> Self:
        return TypeAdapter(cls).validate_python(read_json(folder / RECORD))


@dataclass(frozen=True)
class Presented:
    report: Report
    record: Record


def changes_of(settings: Mapping[str, Any]) -> list[str]:
    """The preset and the settings that the user chose, as `key=value`."""
    return [
        f"{key}={value}"
        for key, value in settings["changes"].items()
        if key not in IDENTIFYING and (key, str(value)) not in UNREMARKABLE
    ]


def parameters_of(study: Study) -> dict[str, Any]:
    return {name: study.settings[name] for name in kind_of(study).settings.model_fields}


def run_name(study: Study) -> str:
    """The name, what the user changed, and a mark that tells apart runs that differ in conf/ alone."""
    return " · ".join([study.name, *changes_of(study.settings), digest(parameters_of(study))[:4]])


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

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path, study.report)).as_posix()

    write_json(study.report / SUMMARY, summary)
    study.downloads.mkdir(parents=True, exist_ok=True)
    if model:
        with whole_file(study.downloads / model.name) as draft:
            shutil.copyfile(model, draft)
        if loads_in_mlflow:
            content["model"] = relative(study.downloads / model.name)
    files = {"": [SUMMARY]} | {
        inside: [relative(file) for file in files_under(folder) if file.name not in private]
        for inside, folder in (("figures", study.figures), ("downloads", study.downloads))
    }
    record = Record(kind_of(study).experiment, run_name(study), parameters_of(study), files=files, **content)
    record.save(study.report)
