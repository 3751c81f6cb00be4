"""glassnet sweep"""

import os
from pathlib import Path

from ..base.errors import GlassnetError
from ..base.workspace import home
from ..reporting.report import PAGE
from ..sweeps.launching import run_trials
from ..sweeps.planning import plan_sweep
from ..sweeps.sweep import SweepLog
from ..tracking.monitor import progress_bar


def run(name: str, overrides: list[str]) -> None:
    started_in = Path.cwd()
    os.chdir(home())  # as for `dvc repro`, paths in the settings start at the project's root
    sweep, launcher = plan_sweep(name, overrides)
    missing = [trial for trial in sweep.points if not trial.is_done]
    total = len(sweep.points)
    print(f"{sweep.title}\ntrials to run: {len(missing)} of {total}", flush=True)
    sweep.save()

    with run_trials(missing, launcher, of=total) as ended:
        log = SweepLog(sweep)
        log.try_to_update(sweep.points)
        with progress_bar("sweep", total=total, initial=total - len(missing), unit="trial") as bar:
            for trial in ended:
                bar.update()
                if not trial.is_done:
                    bar.write(f"failed: {sweep.label_of(trial)}: {trial.failure}")
                log.try_to_update([trial])

    from ..sweeps.summary import summarize  # pandas and matplotlib, which the trials need not wait for

    print(summarize(sweep))
    print(f"The report is {os.path.relpath(sweep.folder / PAGE, started_in)}", flush=True)
    log.update(sweep.points)
    if failed := [sweep.label_of(trial) for trial in sweep.points if not trial.is_done]:
        raise GlassnetError(f"{len(failed)} of {total} trials failed: {'; '.join(failed)}")
