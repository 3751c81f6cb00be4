"""A planned sweep, as a file from which its MLflow runs can be rebuilt."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from ..files import digest, read_json, write_json
from ..tracking.record import Record
from .trial import EXPERIMENT, Trial, sweeps_folder

PLAN, TABLE = "sweep.json", "trials.csv"


@dataclass(frozen=True)
class Point:
    values: dict[str, str]  # of the settings that vary in its grid, as typed
    trial: Trial


@dataclass(frozen=True)
class Sweep:
    name: str
    kind: str
    arguments: list[str]
    grids: list[list[Point]]
    shared: list[str] = field(default_factory=list)  # the preset and the changes that all trials have

    @property
    def title(self) -> str:
        return " · ".join([self.name, *self.arguments])

    @cached_property
    def points(self) -> dict[Trial, Point]:
        return {point.trial: point for grid in self.grids for point in grid}

    @property
    def distinct_trials(self) -> list[Trial]:
        return list(self.points)

    def label_of(self, trial: Trial) -> str:
        return " ".join(f"{key}={value}" for key, value in self.points[trial].values.items()) or self.name

    @cached_property
    def folder(self) -> Path:
        return sweeps_folder() / f"{self.name}-{digest(self)[:6]}"

    def save(self) -> None:
        parameters = {
            "sweep": self.folder.name,
            "trials": len(self.points),
            "arguments": " ".join(self.arguments),
        }
        files = {"": [TABLE], "figures": ["figures/outcome.png"]}
        Record(EXPERIMENT, f"sweep of {self.title}", parameters, {}, files=files).save(self.folder)
        write_json(self.folder / PLAN, self)

    @classmethod
    def all_saved(cls) -> list[Self]:
        plans = sorted(sweeps_folder().glob(f"*/{PLAN}"))
        return [TypeAdapter(cls).validate_python(read_json(plan)) for plan in plans]
