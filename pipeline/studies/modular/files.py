"""The files of a modular-addition study, inside its results folder."""

from dataclasses import dataclass
from pathlib import Path

from ...modular.history import History
from ..study import Study

MODEL = "training/model.safetensors"
RUN = "training/run.safetensors"
SNAPSHOTS = "training/snapshots"
FINDINGS = "analysis/findings.safetensors"
PROGRESS = "analysis/progress.safetensors"
HYBRIDS = "hybrids/comparison.safetensors"
SECONDS = "hybrids/seconds.json"  # apart, as times differ from run to run


@dataclass(frozen=True)
class TrainingRun:
    history: History
    key: str


def checkpoint_of(study: Study) -> Path:
    """The user's file when inspecting one, and otherwise the study's own model."""
    return Path(study.settings["file"]) if "file" in study.settings else study.results / MODEL
