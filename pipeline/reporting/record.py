"""What MLflow is to show of one finished study, as a file beside its results."""

import shutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from ..base.files import digest, files_under, read_json, whole_file, write_json
from ..studies.kinds import kind_of
from ..studies.study import Study
from .report import Download, Report, link_to

RECORD, SUMMARY, ROWS_PAGE = "record.json", "summary.json", "rows.html"
# Values that say which study this is, or that are the usual ones, rather than how this run differs.
UNREMARKABLE = {("preset", "default"), ("device", "auto")}
IDENTIFYING = {"file", "target", "shape"}
LOOKS = {"figure_format"}  # which changes no result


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
    seconds: float | None = None  # that its results took to compute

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
        f"{key}={_as_typed(value)}"
        for key, value in settings["changes"].items()
        if key not in IDENTIFYING | LOOKS and (key, str(value)) not in UNREMARKABLE
    ]


def _as_typed(value: Any) -> str:
    return f"[{','.join(map(_as_typed, value))}]" if isinstance(value, list | tuple) else str(value)


def parameters_of(study: Study) -> dict[str, Any]:
    return {name: study.settings[name] for name in kind_of(study).settings.model_fields if name not in LOOKS}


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
    descriptions: Mapping[str, str],
    **content: Any,
) -> list[Download]:
    """`content` holds the record's metrics, curves, training key and tags.

    The figures and downloads must be there already. Those named in `private` stay out of MLflow.
    Returns the links to the downloads, whose `descriptions` are by file name.
    """

    def relative(path: Path) -> str:
        return link_to(path, study.report / RECORD)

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
    files[""] += [x.name for x in study.report.glob(ROWS_PAGE) if x.name not in private]
    times = [study.monitor.time_of(study.results / folder) for folder in kind_of(study).steps.values()]
    content |= {"files": files, "seconds": None if None in times else sum(filter(None, times))}
    Record(kind_of(study).experiment, run_name(study), parameters_of(study), **content).save(study.report)

    described = {**descriptions, SUMMARY: "The main results, for programs to read."}
    places = (
        (folder / name, text)
        for name, text in described.items()
        for folder in (study.downloads, study.page.parent)
    )
    return [Download(link_to(file, study.page), text) for file, text in places if file.is_file()]
