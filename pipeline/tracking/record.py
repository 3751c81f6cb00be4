"""What MLflow is to show of one finished study, as a file beside its results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from ..files import read_json, write_json

FILE = "record.json"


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
        write_json(folder / FILE, self)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / FILE).is_file()

    @classmethod
    def load(cls, folder: Path) -> Self:
        return TypeAdapter(cls).validate_python(read_json(folder / FILE))
