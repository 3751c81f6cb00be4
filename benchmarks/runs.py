"""Whole runs: one training, the default pipeline, a sweep, and the command's start."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

import pandas as pd

from benchmarks.processes import default_pipeline, new_workspace, run
from benchmarks.timing import Comparison, best_seconds
from benchmarks.training import compare_step, trainer_for
from glassnet.configuration.compose import compose
from glassnet.modular.history import TrainingRun
from glassnet.studies.modular.train import train
from glassnet.studies.study import TRAINING, Study
from glassnet.tracking.monitor import LiveMonitor

PEER_STEPS = 5000
SWEEP = ["glassnet", "sweep", "modular", "epochs=1500", "seed=range(8)"]


def compare_whole_run() -> Comparison:
    """The pipeline's own training step on the default recipe, into an MLflow store that it must create."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), redirect_stdout(StringIO()):
        study = Study.in_folder(
            "benchmark", compose("modular", {"device": "cpu"}), Path(scratch), monitor=LiveMonitor()
        )
        seconds, _ = best_seconds(lambda: train(study), 1)
        history = study.load(TRAINING, TrainingRun).history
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
    first, _, metrics = default_pipeline()
    grokked = sum(study.get("test_accuracy") == 1 for study in metrics.values())
    peer = f"{PEER_STEPS:,} × the best step of {step.peer}"
    work = "The default `dvc repro`, from nothing"
    return Comparison(
        work, peer, first.seconds, PEER_STEPS * step.peer_seconds, 1, f"{grokked} transformers reach 100%"
    )


def compare_sweep() -> Comparison:
    """Both sides find the kernels compiled and the store created, as every sweep but the first does."""

    def sweep(*options: str, **process: object) -> tuple[float, pd.DataFrame]:
        shutil.rmtree("sweeps")
        seconds = run(*SWEEP, *options, **process).seconds
        return seconds, pd.read_csv(next(Path("sweeps").glob("*/trials.csv")))

    two = sorted(os.sched_getaffinity(0))[:2]
    with new_workspace():
        run("glassnet", "sweep", "modular", "epochs=1")
        seconds, together = sweep(preexec_fn=lambda: os.sched_setaffinity(0, two))
        # Under another name, so that MLflow has these trials to log as well.
        peer_seconds, in_turn = sweep("control_seed=0", preexec_fn=lambda: os.sched_setaffinity(0, two[:1]))
    pd.testing.assert_frame_equal(*(x.drop(columns="folder") for x in (together, in_turn)), check_exact=True)
    work = "A sweep of 8 trials of 1,500 epochs, on 2 cores"
    return Comparison(work, "the same on one core", seconds, peer_seconds, 1.8, "identical metrics")


def compare_help() -> Comparison:
    commands = ["glassnet", "--help"], [sys.executable, "-c", "import torch"]
    seconds, peer_seconds = (min(run(*command).seconds for _ in range(5)) for command in commands)
    return Comparison("`glassnet --help`", "importing torch", seconds, peer_seconds, 4, "–")


def comparisons() -> Iterator[Comparison]:
    yield compare_help()
    yield compare_whole_run()
    if hasattr(os, "sched_setaffinity"):
        yield compare_sweep()
    yield compare_pipeline()
