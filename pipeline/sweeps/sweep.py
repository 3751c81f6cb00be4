"""A planned sweep, as a file, and as a parent run in MLflow with a child for each finished trial."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import TypeAdapter
from tqdm import tqdm

from ..base.errors import GlassnetError
from ..base.files import digest, files_under, read_json, write_json
from ..reporting.record import Record
from ..tracking.publish import publish
from ..tracking.store import open_store
from .trial import Trial, sweeps_folder

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "Sweeps"
PLAN, TABLE = "sweep.json", "trials.csv"


@dataclass(frozen=True)
class Point:
    values: dict[str, str]  # of the settings that vary in its grid, as typed
    trial: Trial
    fixed: dict[str, str] = field(default_factory=dict)  # those that set its grid apart from the others

    @property
    def setting(self) -> dict[str, str]:
        """What it shares with the trials that differ only in their seed."""
        return {key: text for key, text in self.values.items() if key != "seed"}


def label(values: Mapping[str, str]) -> str:
    return " ".join(f"{key}={text}" for key, text in values.items())


def by_setting(grid: Iterable[Point]) -> list[list[Point]]:
    groups = defaultdict(list)
    for point in grid:
        groups[label(point.setting)].append(point)
    return list(groups.values())


@dataclass(frozen=True)
class Sweep:
    name: str
    kind: str
    arguments: list[str]
    grids: list[list[Point]]
    shared: list[str] = field(default_factory=list)  # the preset and the changes that all trials have
    confirm: list[int] = field(default_factory=list)  # seeds on which each grid's best setting runs again
    confirmations: list[list[Point]] = field(default_factory=list)  # those trials, once the best are known
    claims: str | None = None
    figure_format: str = "png"

    @property
    def title(self) -> str:
        return " · ".join([self.name, *self.arguments])

    @cached_property
    def points(self) -> dict[Trial, Point]:
        return {point.trial: point for grid in self.grids + self.confirmations for point in grid}

    def label_of(self, trial: Trial) -> str:
        return label(self.points[trial].fixed | self.points[trial].values) or self.name

    @cached_property
    def folder(self) -> Path:
        return sweeps_folder() / f"{self.name}-{digest(replace(self, confirmations=[]))[:6]}"

    def save(self) -> None:
        parameters = {
            "sweep": self.folder.name,
            "trials": len(self.points),
            "arguments": " ".join(self.arguments),
        }
        files = {"": [TABLE], "figures": [f"figures/{x.name}" for x in files_under(self.folder / "figures")]}
        seconds = sum(Record.load(trial.folder).seconds or 0 for trial in self.points if trial.has_results)
        name = f"sweep of {self.title}"
        Record(EXPERIMENT, name, parameters, {}, files=files, seconds=seconds).save(self.folder)
        write_json(self.folder / PLAN, self)

    @classmethod
    def all_saved(cls) -> list[Self]:
        plans = sorted(sweeps_folder().glob(f"*/{PLAN}"))
        return [TypeAdapter(cls).validate_python(read_json(plan)) for plan in plans]


class SweepLog:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self.store_is_down = sweep, False
        self.logged: set[Trial] = set()

    def publish(self, client: MlflowClient, trials: Iterable[Trial]) -> None:
        parent = publish(client, self.sweep.folder)
        for trial in trials:
            if trial not in self.logged and trial.has_results:
                publish(client, trial.folder, parent=parent, name=self.sweep.label_of(trial))
                self.logged.add(trial)

    def update(self, trials: Iterable[Trial]) -> None:
        with open_store() as client:
            self.publish(client, trials)

    def try_to_update(self, trials: Iterable[Trial]) -> None:
        """A store that is down is named once, and the trials go on without it."""
        if not self.store_is_down:
            try:
                self.update(trials)
            except GlassnetError as problem:
                tqdm.write(f"warning: {problem}. The trials go on, and nothing is lost.")
                self.store_is_down = True


def publish_sweeps(client: MlflowClient) -> None:
    for sweep in Sweep.all_saved():
        SweepLog(sweep).publish(client, sweep.points)
