"""Whole runs: one training, the default pipeline, a sweep, and the command's start."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd

from benchmarks.timing import Comparison, best_seconds
from benchmarks.training import compare_step, trainer_for
from glassnet import storage
from glassnet.configuration.compose import compose
from glassnet.files import read_json
from glassnet.studies.modular import files
from glassnet.studies.modular.train import train
from glassnet.studies.study import Study

PEER_STEPS = 5000
SWEEP = ["glassnet", "sweep", "modular", "epochs=1500", "seed=range(8)"]


def timed(*command: str, repeats: int = 1, **options: object) -> float:
    return best_seconds(lambda: subprocess.run(command, check=True, capture_output=True, **options), repeats)[
        0
    ]


@contextmanager
def new_workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        timed("glassnet", "init", scratch)
        with chdir(scratch):
            yield Path(scratch)


def compare_whole_run() -> Comparison:
    """The pipeline's own training step on the default recipe, into an MLflow store that it must create."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), redirect_stdout(StringIO()):
        study = Study.in_folder("benchmark", compose("modular", {"device": "cpu"}), Path(scratch))
        seconds, _ = best_seconds(lambda: train(study), 1)
        history = storage.load(study.results / files.RUN, files.TrainingRun).history
    bare, start = trainer_for(), time.perf_counter()
    for _ in range(history.epoch[-1]):
        bare.step()
    bare_seconds = time.perf_counter() - start
    if bare.evaluate().test_accuracy[-1] != history.test_accuracy[-1]:
        raise AssertionError("the bare steps end at another test accuracy")
    work = f"A run of {history.epoch[-1]:,} epochs, with evaluation, snapshots and MLflow"
    return Comparison(work, "glassnet's bare steps", seconds, bare_seconds, 1 / 1.15, "same test accuracy")


def compare_pipeline() -> Comparison:
    step = compare_step({})
    with new_workspace():
        seconds = timed("dvc", "repro")
        metrics = read_json(Path("reports/metrics.json"))
    grokked = sum(study.get("test_accuracy") == 1 for study in metrics.values())
    peer = f"{PEER_STEPS:,} × the best step of {step.peer}"
    work = "The default `dvc repro`, from nothing"
    return Comparison(
        work, peer, seconds, PEER_STEPS * step.peer_seconds, 1, f"{grokked} transformers reach 100%"
    )


def compare_sweep() -> Comparison:
    """Both sides find the kernels compiled and the store created, as every sweep but the first does."""

    def run(*options: str, **process: object) -> tuple[float, pd.DataFrame]:
        shutil.rmtree("sweeps")
        seconds = timed(*SWEEP, *options, **process)
        return seconds, pd.read_csv(next(Path("sweeps").glob("*/trials.csv")))

    two = sorted(os.sched_getaffinity(0))[:2]
    with new_workspace():
        timed("glassnet", "sweep", "modular", "epochs=1")
        seconds, together = run(preexec_fn=lambda: os.sched_setaffinity(0, two))
        # Under another name, so that MLflow has these trials to log as well.
        peer_seconds, in_turn = run("control_seed=0", preexec_fn=lambda: os.sched_setaffinity(0, two[:1]))
    pd.testing.assert_frame_equal(*(x.drop(columns="folder") for x in (together, in_turn)), check_exact=True)
    work = "A sweep of 8 trials of 1,500 epochs, on 2 cores"
    return Comparison(work, "the same on one core", seconds, peer_seconds, 1.8, "identical metrics")


def compare_help() -> Comparison:
    seconds, peer_seconds = (
        timed("glassnet", "--help", repeats=9),
        timed(sys.executable, "-c", "import torch", repeats=5),
    )
    return Comparison("`glassnet --help`", "importing torch", seconds, peer_seconds, 4, "–")


def comparisons() -> Iterator[Comparison]:
    yield compare_help()
    yield compare_whole_run()
    if hasattr(os, "sched_setaffinity"):
        yield compare_sweep()
    yield compare_pipeline()
