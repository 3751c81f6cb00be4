"""Writing to an MLflow run in ways that can be repeated without leaving duplicates."""

import math
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import psutil

from ..base.settings import flattened
from ..studies.study import Curves

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


TRAINING_TAG = "glassnet.training"  # which training a run's curves come from
RESULT_TAG = "glassnet.result"  # which settings and final metrics it holds, once it has them
HOST_TAG, PROCESS_TAG = "glassnet.host", "glassnet.process"


def find_runs(client: MlflowClient, experiment: str, tag: str, value: str) -> list[Run]:
    return client.search_runs([experiment], f"tags.`{tag}` = '{value}'")


def unfinished_run(client: MlflowClient, experiment: str, training: str) -> Run | None:
    """The run that got this training's curves as they came, and has no result yet."""
    runs = find_runs(client, experiment, TRAINING_TAG, training)
    return next((run for run in runs if RESULT_TAG not in run.data.tags), None)


def new_run(client: MlflowClient, experiment: str, name: str, tags: Mapping[str, str], age: float) -> Run:
    """`age` is how many seconds of its work are already done."""
    start = int((time.time() - age) * 1000)
    return client.create_run(experiment, start, {**tags, **_owner(), **_git_commit()}, name)


@contextmanager
def running(client: MlflowClient, run_id: str, end_time: int | None = None) -> Iterator[None]:
    for tag, value in _owner().items():
        client.set_tag(run_id, tag, value)
    client.update_run(run_id, "RUNNING")
    status = "FAILED"
    try:
        yield
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    finally:
        client.set_terminated(run_id, status, end_time)


def close_abandoned_runs(client: MlflowClient, experiment: str) -> None:
    """A process that was killed outright could not close its run, which ends with its last sign of life."""
    mine = f"attributes.status = 'RUNNING' and tags.`{HOST_TAG}` = '{socket.gethostname()}'"
    for run in client.search_runs([experiment], mine):
        if not _is_alive(int(run.data.tags[PROCESS_TAG])):
            times = (point.timestamp for point in client.get_metric_history(run.info.run_id, "train_loss"))
            client.set_terminated(run.info.run_id, "KILLED", max(times, default=run.info.start_time))


def logged_epochs(client: MlflowClient, run_id: str, curve: str) -> set[int]:
    return {point.step for point in client.get_metric_history(run_id, curve)}


def log_curves(client: MlflowClient, run_id: str, curves: Curves, logged: dict[str, set[int]]) -> None:
    """Log the points that the run lacks. `logged` remembers what it has, from one call to the next."""
    from mlflow.entities import Metric

    now, points = int(time.time() * 1000), []
    for name in curves.keys() - {"epoch"}:
        if name not in logged:
            logged[name] = logged_epochs(client, run_id, name)
        for epoch, value in zip(map(int, curves["epoch"]), curves[name], strict=True):
            if epoch not in logged[name] and math.isfinite(value):
                points.append(Metric(name, value, now, epoch))
                logged[name].add(epoch)
    client.log_batch(run_id, metrics=points)


def log_parameters(client: MlflowClient, run_id: str, parameters: Mapping[str, Any]) -> None:
    from mlflow.entities import Param

    client.log_batch(run_id, params=[Param(key, str(value)) for key, value in flattened(parameters)])


def _owner() -> dict[str, str]:
    return {HOST_TAG: socket.gethostname(), PROCESS_TAG: str(os.getpid())}


def _is_alive(process: int) -> bool:
    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _git_commit() -> dict[str, str]:
    if shutil.which("git") is None:
        return {}
    git = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=False)
    return {} if git.returncode else {"mlflow.source.git.commit": git.stdout.strip()}
