"""glassnet sweep"""

import os
from pathlib import Path

from ..base.errors import GlassnetError
from ..base.workspace import home
from ..studies.study import PAGE
from ..sweeps.launching import run_trials
from ..sweeps.planning import plan_sweep
from ..sweeps.results import SweepResults
from ..sweeps.sweep import SweepLog
from ..sweeps.trial import Trial
from ..tracking.monitor import progress_bar


def run(name: str, overrides: list[str]) -> None:
    started_in = Path.cwd()
    os.chdir(home())  # as for `dvc repro`, paths in the settings start at the project's root
    sweep, launcher = plan_sweep(name, overrides)
    print(sweep.title)
    log, size = SweepLog(sweep), len(sweep.points)
    _run_missing(log, list(sweep.points), launcher, size)
    if sweep.confirm:
        log.sweep = sweep = SweepResults(sweep).with_confirmations()
        print("the best settings, on new seeds")
        _run_missing(log, [point.trial for grid in sweep.confirmations for point in grid], launcher, size)

    from ..sweeps.summary import summarize  # pandas and matplotlib, which the trials need not wait for

    print(summarize(sweep))
    print(f"The report is {os.path.relpath(sweep.folder / PAGE, started_in)}", flush=True)
    sweep.save()  # now with its trials' time
    log.update(sweep.points)
    if failed := [sweep.label_of(trial) for trial in sweep.points if not trial.is_done]:
        raise GlassnetError(f"{len(failed)} of {len(sweep.points)} trials failed: {'; '.join(failed)}")


def _run_missing(log: SweepLog, trials: list[Trial], launcher: list[str], size: int) -> None:
    missing, total = [trial for trial in trials if not trial.is_done], len(trials)
    print(f"trials to run: {len(missing)} of {total}", flush=True)
    log.sweep.save()
    with run_trials(missing, launcher, of=size) as ended:
        log.try_to_update(trials)
        with progress_bar("sweep", total=total, initial=total - len(missing), unit="trial") as bar:
            for trial in ended:
                bar.update()
                if not trial.is_done:
                    bar.write(f"failed: {log.sweep.label_of(trial)}: {trial.failure}")
                log.try_to_update([trial])
