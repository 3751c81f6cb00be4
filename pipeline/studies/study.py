"""What a step is given: a study's settings, the folders for its results, and a monitor of its progress."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..base import storage
from ..base.files import digest_files, read_json, write_json
from ..base.settings import Settings

Curves = Mapping[str, Sequence[float]]  # "epoch", and each curve's values at those epochs

SETTINGS, INDEX, PAGE = Path("data/settings"), Path("reports/index.html"), "report.html"
PLACES = ("data/results", "data/reports", "reports/figures", "reports/downloads")
# The folders that steps write. Each is the output of one DVC stage.
PREPARED, TRAINING, ATTRIBUTION, ANALYSIS, HYBRIDS = (
    "prepared",
    "training",
    "attribution",
    "analysis",
    "hybrids",
)


class Monitor:
    """Shows nothing. Steps know only this class, so an edit to the one that does show reruns none of them."""

    def training(
        self, study: Study, needs: Settings, key: str, *, epochs: int, may_stop_sooner: bool, start: int = 0
    ) -> AbstractContextManager[Callable[[Curves], None]]:
        """Yields a function to call with the curves so far."""
        return nullcontext(lambda curves: None)

    def progress(self, work: str, done: int, total: int) -> None:
        pass

    def note_time(self, results: Path, seconds: float) -> None:
        """How long the step took that wrote this folder."""

    def time_of(self, results: Path) -> float | None:
        return None

    def each[Item](self, work: str, items: Sequence[Item]) -> Iterator[Item]:
        for done, item in enumerate(items, start=1):
            yield item
            self.progress(work, done, len(items))


class Timekeeper(Monitor):
    """Keeps each step's time outside its results, whose bytes must repeat, and under their digest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def note_time(self, results: Path, seconds: float) -> None:
        write_json(self._file_for(results), seconds)

    def time_of(self, results: Path) -> float | None:
        return read_json(file) if (file := self._file_for(results)).exists() else None

    def _file_for(self, results: Path) -> Path:
        return self.folder / f"{digest_files(results.glob('[!.]*.safetensors'))}.json"


@dataclass(frozen=True)
class Seconds:
    """Kept apart from the other results, as times differ from run to run."""

    taken: dict[str, float]


@dataclass(frozen=True)
class Study:
    name: str
    settings: dict[str, Any]
    results: Path  # what the steps hand to each other
    report: Path  # what the pages and MLflow need
    figures: Path
    downloads: Path  # the model, and workbooks and scripts for the reader
    page: Path  # on which it is reported
    monitor: Monitor = field(default_factory=Monitor, kw_only=True)
    # What its files must hold, if the results are stored under that.
    input_digest: str | None = field(default=None, kw_only=True)
    # What came from Python in place of a file or a training: a "frame", a "model".
    given: Mapping[str, Any] = field(default_factory=dict, kw_only=True)

    @classmethod
    def in_pipeline(cls, name: str, root: Path = Path(), **options: Any) -> Self:
        settings = read_json(root / SETTINGS / f"{name}.json")
        places = (*(root / place / name for place in PLACES), root / INDEX)
        return cls(name, settings, *places, **options)

    @classmethod
    def in_folder(cls, name: str, settings: dict[str, Any], folder: Path, **options: Any) -> Self:
        places = (folder / place for place in ("results", "", "figures", "downloads", PAGE))
        return cls(name, settings, *places, **options)

    @property
    def model_file(self) -> Path:
        return self.results / TRAINING / "model.safetensors"

    def file(self, folder: str, result_type: type) -> Path:
        return self.results / folder / f"{result_type.__name__}.safetensors"

    def save(self, folder: str, *results: object) -> None:
        for result in results:
            storage.save(self.file(folder, type(result)), result)

    def load[Item](self, folder: str, result_type: type[Item]) -> Item:
        return storage.load(self.file(folder, result_type), result_type)


def split_seeds(seed: int, count: int) -> list[int]:
    """The study's own, then unrelated ones: counting up would let seeds 0 and 1 share nearly every split."""
    return [seed, *np.random.SeedSequence(seed).generate_state(count - 1).tolist()]
