"""What users wait for, timed as whole processes: imports, compilation, figures and MLflow included."""

import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import glassnet
from glassnet.base.files import read_json

# A child's peak memory starts at its parent's size, so the parent must be small.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
SHAPLEY = """
import torch, glassnet
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(12, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
assert glassnet.shapley_values(model, torch.randn({rows}, 12), torch.randn(200, 12)).exact
"""

Timing = tuple[str, float, float | None]  # what was done, its seconds, and its gigabytes


@dataclass(frozen=True)
class Process:
    seconds: float
    gigabytes: float  # the peak of its largest process
    stages: dict[str, list[float]]  # the seconds of each DVC stage that it ran


def run(*command: str, **options: object) -> Process:
    marks, measured = [], [sys.executable, "-c", MEASURE, *command]
    with subprocess.Popen(
        measured, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        for line in process.stdout:
            marks += [(name, time.perf_counter()) for name in re.findall(r"^Running stage '(\w+)", line)]
    if process.returncode:
        raise AssertionError(f"{' '.join(command)} failed")
    stages = defaultdict(list)
    for (name, start), (_, stop) in pairwise([*marks, ("end", time.perf_counter())]):
        stages[name].append(stop - start)
    seconds, peak = map(float, line.split()[-2:])
    return Process(seconds, peak / (1e9 if sys.platform == "darwin" else 1e6), stages)


@contextmanager
def new_workspace() -> Iterator[None]:
    """Its copy of the library has no compiled kernels yet, and it has no MLflow store."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        run("glassnet", "init", ".")
        yield


@cache
def default_pipeline() -> tuple[Process, Process, dict]:
    """From nothing, then with nothing to do, and the metrics."""
    with new_workspace():
        return run("dvc", "repro"), run("dvc", "repro"), read_json(Path("reports/metrics.json"))


def timed(work: str, *command: str) -> Timing:
    process = run(*command)
    return work, process.seconds, process.gigabytes


def pipeline_timings() -> Iterator[Timing]:
    first, second, _ = default_pipeline()
    yield "`dvc repro`, from nothing", first.seconds, first.gigabytes
    for name, seconds in first.stages.items():
        yield f"… stage `{name}`" + f", mean of {len(seconds)}" * (len(seconds) > 1), np.mean(seconds), None
    yield "`dvc repro`, with nothing to do", second.seconds, second.gigabytes


def command_timings() -> Iterator[Timing]:
    random = np.random.default_rng(0)
    x = random.normal(size=(300_000, 50)).round(4)
    y = 2 * x[:, 0] + np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + random.normal(0, 0.3, len(x))
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    with new_workspace():
        for rows, when in (250, ", first run"), (250, ""), (30_000, ""), (300_000, ""):
            table[:rows].to_csv("table.csv", index=False)
            yield timed(
                f"`explain`, {rows:,} × 50{when}", "glassnet", "explain", "table.csv", "--target", "y"
            )
        for operation, modulus, fraction in ("add", 113, 0.7), ("S5", 120, 0.7), ("add", 359, 0.2):
            quickly = {"epochs": 1500 if operation == "S5" else 700, "learning_rate": 4e-3, "weight_decay": 3}
            glassnet.train_modular(modulus, fraction, operation=operation, **quickly).save(
                "model.safetensors"
            )
            work = f"`inspect`, {operation}, {modulus} elements"
            timing = timed(work, "glassnet", "inspect", "model.safetensors")
            if read_json(Path("glassnet-model/summary.json"))["verdict"] != "circuit":
                raise AssertionError(f"{work}: no circuit, so most of the analysis was skipped")
            yield timing
    for rows in 1, 5000:
        work = f"`shapley_values`, exact, {rows:,} × 12 against 200 rows, 32 units"
        yield timed(work, sys.executable, "-c", SHAPLEY.format(rows=rows))
