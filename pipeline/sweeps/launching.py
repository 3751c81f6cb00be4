"""Run trials through Hydra's joblib launcher on this machine, or its submitit launcher on Slurm."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
from joblib import cpu_count

from ..base.errors import GlassnetError, suggestion
from ..configuration.keys import split_arguments
from .trial import Trial, sweeps_folder

LAUNCHERS = ["joblib", "submitit_local", "submitit_slurm"]
THREAD_VARIABLES = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"]
SECONDS_BETWEEN_LOOKS = 0.2


@contextmanager
def run_trials(trials: Sequence[Trial], options: list[str], *, of: int) -> Iterator[Iterator[Trial]]:
    """Start the trials, and yield an iterator that gives each as it ends. `of` is the whole sweep's size."""
    if not trials:
        yield iter([])
        return
    launcher, threads = _launcher(options, of)
    logs = sweeps_folder() / "logs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
    logs.mkdir(parents=True)
    for trial in trials:
        trial.forget_failure()
    command = [sys.executable, "-m", f"{__package__}.worker", "--multirun", *launcher]
    command += [f"hydra.sweep.dir={logs.relative_to(Path.cwd()).as_posix()}", "hydra.output_subdir=null"]
    command += ["trial=" + ",".join(f"'{trial.key}'" for trial in trials)]
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    with (
        (logs / "launcher.log").open("w") as log,
        psutil.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=subprocess.STDOUT
        ) as process,
    ):
        try:
            yield _as_they_end(trials, process, logs / "launcher.log")
        except BaseException:
            kill_tree(process)
            raise
        process.wait()  # before its input closes, which would end it


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def _launcher(options: list[str], trials: int) -> tuple[list[str], int]:
    """Hydra's arguments, and the threads of each trial.

    Threads decide how sums are rounded, so they follow the size of the sweep, not how much of it is left.
    """
    given = split_arguments(options)

    def number(name: str, usual: int) -> int:
        text = given.get(f"hydra.launcher.{name}", "")
        return int(text) if text.isdigit() and int(text) else usual

    name = given.get("hydra/launcher", "joblib")
    if name not in LAUNCHERS:
        raise GlassnetError(f'no launcher "{name}"; {suggestion(name, LAUNCHERS)}')
    if name != "joblib":
        if find_spec("submitit") is None:
            raise GlassnetError(
                'Slurm needs the extra "slurm": run `pip install ".[slurm]"` in glassnet\'s folder'
            )
        return options, number("cpus_per_task", 1)
    cores = cpu_count(only_physical_cores=True)
    jobs = number("n_jobs", min(cores, trials))
    usual = {"hydra/launcher": "joblib", "hydra.launcher.n_jobs": jobs, "hydra.launcher.batch_size": 1}
    return [*(f"{key}={x}" for key, x in usual.items() if key not in given), *options], max(1, cores // jobs)


def _as_they_end(trials: Sequence[Trial], launcher: psutil.Popen, log: Path) -> Iterator[Trial]:
    waiting = list(trials)
    while waiting:
        is_over = launcher.poll() is not None
        for trial in [trial for trial in waiting if trial.has_ended]:
            waiting.remove(trial)
            yield trial
        if is_over and len(waiting) == len(trials):
            lines = [
                x for x in log.read_text(errors="replace").splitlines() if x.strip() and "HYDRA_FULL" not in x
            ]
            raise GlassnetError("\n  ".join([f"no trial ran to its end; {log} ends with:", *lines[-6:]]))
        if is_over:
            yield from waiting
            return
        time.sleep(SECONDS_BETWEEN_LOOKS)
