"""One study: its settings, and where its files go."""

import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from ..files import digest, read_json
from ..validation import Settings

Needs = TypeVar("Needs", bound=Settings)

SETTINGS = Path("data/settings")
PLACES = ("data/results", "data/stories", "reports/figures", "reports/downloads")
FLATS_STORY, FLATS_FIGURES = Path("data/stories/flats"), Path("reports/figures/flats")
# Values that say which study this is, or that are the usual ones, rather than how this run differs.
UNREMARKABLE = {("preset", "default"), ("device", "auto")}
IDENTIFYING = {"file", "target", "shape"}


@dataclass(frozen=True)
class Study:
    name: str
    settings: dict[str, Any]
    experiment: str  # in MLflow
    results: Path  # what the steps hand to each other
    story: Path  # what the report and MLflow need
    figures: Path
    downloads: Path  # the model, and workbooks and scripts for the reader
    # What its file must hold, if the results are stored under that.
    input_digest: str | None = field(default=None, kw_only=True)

    @classmethod
    def in_pipeline(cls, name: str, root: Path = Path()) -> Self:
        settings = read_json(root / SETTINGS / f"{name}.json")
        return cls(name, settings, EXPERIMENTS[settings["kind"]], *(root / place / name for place in PLACES))

    @classmethod
    def in_folder(cls, name: str, settings: dict[str, Any], folder: Path) -> Self:
        places = (folder / place for place in ("results", "", "figures", "downloads"))
        return cls(name, settings, EXPERIMENTS[settings["kind"]], *places)

    def read(self, needs: type[Needs]) -> Needs:
        """The settings that one step uses. Its DVC stage tracks exactly these keys."""
        return needs.model_validate({key: self.settings[key] for key in needs.model_fields})

    @property
    def kind(self) -> str:
        return self.settings["kind"]

    @property
    def parameters(self) -> dict[str, Any]:
        return {key: value for key, value in self.settings.items() if key not in ("kind", "changes")}

    @property
    def changes(self) -> list[str]:
        """The preset and the settings that the user chose, as `key=value`."""
        return [
            f"{key}={value}"
            for key, value in self.settings["changes"].items()
            if key not in IDENTIFYING and (key, str(value)) not in UNREMARKABLE
        ]

    @property
    def run_name(self) -> str:
        """The name, what the user changed, and a mark that tells apart runs that differ in conf/ alone."""
        return " · ".join([self.name, *self.changes, digest(self.parameters)[:4]])


EXPERIMENTS = {
    "modular": "Modular addition",
    "checkpoint": "Inspected checkpoints",
    "table": "Tables",
    "classifier": "2-D classifiers",
}


def pipeline_studies(root: Path = Path()) -> list[Study]:
    """Those that params.yaml listed when the pipeline was last configured, in its order."""
    listing = root / SETTINGS / "studies.json"
    return [Study.in_pipeline(name, root) for name in read_json(listing)] if listing.exists() else []


def remove_leftovers(current: Collection[str]) -> None:
    """Delete the outputs of studies that params.yaml no longer lists. They may hold a table's rows."""
    marks = [*Path("data/stories").glob("*/record.json"), *Path("data/results").glob("*/prepared")]
    marks += Path("data/results").glob("*/training/model.safetensors")
    for name in {mark.parts[2] for mark in marks} - {*current}:
        for place in PLACES:
            shutil.rmtree(Path(place, name), ignore_errors=True)
