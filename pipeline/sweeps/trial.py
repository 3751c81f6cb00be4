"""One trial's folder, which sweeps that have the trial in common share."""

import shutil
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, Self

from filelock import FileLock

from ..base.errors import GlassnetError
from ..base.files import digest, read_json, write_json, write_text
from ..base.workspace import home
from ..modular.history import SNAPSHOTS
from ..reporting.pages.layout import write_page
from ..studies.kinds import compute, kind_of, run_step
from ..studies.study import TRAINING, Curves, Study, Timekeeper

PLANNED, TIMES, PACE = "settings.json", "seconds", "per-epoch.json"


class Stopwatch(Timekeeper):
    """Also keeps an epoch's seconds: a median, which a resumed run and a busy spell leave true."""

    @contextmanager
    def training(self, *_: Any, **__: Any) -> Iterator[Callable[[Curves], None]]:
        times: dict[float, float] = {}
        yield lambda curves: times.update({curves["epoch"][-1]: time.perf_counter()})
        if paces := [(times[last] - times[first]) / (last - first) for first, last in pairwise(times)]:
            write_json(self.folder / PACE, median(paces))


def _computing(code: dict[str, str]) -> dict[str, str]:
    """An edit to `present` changes no number, so finished trials are drawn again but not trained again."""
    return {step: own for step, own in code.items() if step != "present"}


def _drawing(plan: dict[str, Any]) -> str:
    return digest([plan["code"]["present"], plan["settings"].get("figure_format")])


def sweeps_folder() -> Path:
    return home() / "sweeps"


@dataclass(frozen=True)
class Trial:
    key: str  # of the settings, the data and the code

    @classmethod
    def create(cls, name: str, settings: dict[str, Any], data: str, code: dict[str, str]) -> Self:
        # Not by where the file is, how a value was typed, or how it is drawn.
        values = settings | {"file": data, "changes": None, "figure_format": None}
        trial = cls(digest([name, values, _computing(code)]))
        write_json(trial.folder / PLANNED, {"name": name, "settings": settings, "data": data, "code": code})
        return trial

    def with_seed(self, seed: int) -> Self:
        plan = read_json(self.folder / PLANNED)
        settings = plan["settings"] | {"seed": seed, "changes": plan["settings"]["changes"] | {"seed": seed}}
        return self.create(**plan | {"settings": settings})

    @property
    def seconds_per_epoch(self) -> float | None:
        return read_json(file) if (file := self.folder / TIMES / PACE).exists() else None

    @property
    def folder(self) -> Path:
        return sweeps_folder() / "trials" / self.key

    @property
    def _done_mark(self) -> Path:
        return self.folder / "done.txt"

    @property
    def _failure_mark(self) -> Path:
        return self.folder / "failure.txt"

    @property
    def has_results(self) -> bool:
        return self._done_mark.exists()

    @property
    def is_done(self) -> bool:
        return self.has_results and self._done_mark.read_text() == _drawing(read_json(self.folder / PLANNED))

    @property
    def has_ended(self) -> bool:
        return self.is_done or self._failure_mark.exists()

    @property
    def failure(self) -> str:
        if self._failure_mark.exists():
            return self._failure_mark.read_text(encoding="utf-8")
        return "its process was stopped, perhaps for lack of memory or time"

    def forget_failure(self) -> None:
        self._failure_mark.unlink(missing_ok=True)

    def run(self) -> None:
        """Never raises, since the launcher would then stop the other trials."""
        try:
            with FileLock(self.folder / "lock"):  # another sweep may be running this trial now
                if not self.is_done:
                    self._run_steps()
        except Exception as error:
            traceback.print_exc()  # to the launcher's log
            expected = isinstance(error, GlassnetError | OSError)
            write_text(self._failure_mark, str(error) if expected else f"{type(error).__name__}: {error}")

    def _run_steps(self) -> None:
        plan, computed = read_json(self.folder / PLANNED), self.folder / "computed"
        options = {"input_digest": plan["data"], "monitor": Stopwatch(self.folder / TIMES)}
        study = Study.in_folder(plan["name"], plan["settings"], self.folder, **options)
        if not computed.exists():
            shutil.rmtree(study.results, ignore_errors=True)
            compute(study)
            if _computing(kind_of(study).fingerprints()) != _computing(plan["code"]):
                raise GlassnetError("glassnet's code changed during the sweep; run the sweep again")
            computed.touch()
        # The snapshots take up to 100 MB a trial.
        for folder in study.results / TRAINING / SNAPSHOTS, study.figures, study.downloads:
            shutil.rmtree(folder, ignore_errors=True)
        write_page(study.page, run_step(study, "present"))
        write_text(self._done_mark, _drawing(plan))
