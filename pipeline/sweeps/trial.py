"""One trial's folder, which sweeps that have the trial in common share."""

import shutil
import traceback
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from filelock import FileLock

from ..errors import GlassnetError
from ..files import digest, digest_files, read_json, write_json, write_text
from ..studies import steps
from ..studies.study import Study
from ..workspace import LIBRARY, home, source_files

EXPERIMENT = "Sweeps"
# An edit to these packages changes no number, so finished trials are drawn again but not trained again.
ONLY_PRESENTING = {"cli", "reporting", "sweeps"}


def sweeps_folder() -> Path:
    return home() / "sweeps"


@cache
def _code_digest(*, with_presenting: bool) -> str:
    files = source_files(LIBRARY)
    return digest_files(
        x for x in files if with_presenting or x.relative_to(LIBRARY).parts[0] not in ONLY_PRESENTING
    )


@dataclass(frozen=True)
class Trial:
    key: str  # of the settings, the data and the code

    @classmethod
    def create(cls, name: str, settings: dict[str, Any], data: str) -> Self:
        values = settings | {"file": data, "changes": None}  # not where the file is, or how a value was typed
        code = _code_digest(with_presenting=False)
        trial = cls(digest([name, values, code]))
        write_json(
            trial.folder / "settings.json", {"name": name, "settings": settings, "data": data, "code": code}
        )
        return trial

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
        return self.has_results and self._done_mark.read_text() == _code_digest(with_presenting=True)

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
        plan, computed = read_json(self.folder / "settings.json"), self.folder / "computed"
        study = Study.in_folder(plan["name"], plan["settings"], self.folder)
        study = replace(study, experiment=EXPERIMENT, input_digest=plan["data"])
        if not computed.exists():
            shutil.rmtree(study.results, ignore_errors=True)
            steps.compute(study)
            if {_code_digest(with_presenting=False), _code_digest.__wrapped__(with_presenting=False)} != {
                plan["code"]
            }:
                raise GlassnetError("glassnet's code changed during the sweep; run the sweep again")
            computed.touch()
        shutil.rmtree(study.results / "training/snapshots", ignore_errors=True)  # up to 100 MB a trial
        for folder in study.figures, study.downloads:
            shutil.rmtree(folder, ignore_errors=True)
        steps.present(study)
        write_text(self._done_mark, _code_digest(with_presenting=True))
