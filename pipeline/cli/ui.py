"""glassnet ui"""

import os
import shutil
import socket
from typing import TYPE_CHECKING

from ..base.errors import GlassnetError
from ..base.workspace import home
from ..configuration.params import pipeline_studies
from ..reporting.record import Record
from ..sweeps.sweep import publish_sweeps
from ..tracking.publish import publish, remembered
from ..tracking.runs import close_abandoned_runs
from ..tracking.store import artifact_root, local_uri, open_store, store_name, team_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

HOST = "127.0.0.1"
# MLflow otherwise opens its GenAI pages.
RUNS_PAGE = "#/experiments/{}/runs?workflowType=machine_learning&compareRunsMode=CHART"


def run(port: int) -> None:
    if team_uri() is None:
        _check_free(port)
    with open_store() as client:
        _publish_everything(client)
        experiments = _with_runs(client)
    if team_uri():
        print(f"The results are at {store_name()}")
        return

    from mlflow.cli import server

    # The server calls Docker at start-up if it finds it on the PATH, and has no switch for that.
    os.environ["PATH"] = os.pathsep.join(x for x in os.get_exec_path() if not shutil.which("docker", path=x))

    print("The MLflow UI starts in a few seconds, and Ctrl-C stops it. The latest runs and their curves:")
    for experiment in experiments:
        print(f"  {experiment.name}: http://{HOST}:{port}/{RUNS_PAGE.format(experiment.experiment_id)}")
    print("" if experiments else f"  There are none yet: http://{HOST}:{port}", flush=True)
    store = [
        "--backend-store-uri",
        local_uri(),
        "--default-artifact-root",
        artifact_root(),
        "--no-serve-artifacts",
    ]
    # MLflow passes Ctrl-C on to uvicorn, which has had it already, and logs the second as an error.
    quiet = ["--uvicorn-opts", "--log-level critical"]
    server([*store, *quiet, "--host", HOST, "--port", str(port), "--workers", "1"])


def _with_runs(client: MlflowClient) -> list[Experiment]:
    """Those with curves come first, and among them the one that worked last."""
    latest = {
        experiment: run
        for experiment in client.search_experiments()
        for run in client.search_runs([experiment.experiment_id], max_results=1, order_by=["end_time DESC"])
    }
    return sorted(
        latest, key=lambda x: ("train_loss" not in latest[x].data.metrics, -(latest[x].info.end_time or 0))
    )


def _check_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError, OverflowError:
        raise GlassnetError(f"port {port} is in use or not allowed; choose another with --port") from None


def _publish_everything(client: MlflowClient) -> None:
    for experiment in client.search_experiments():
        close_abandoned_runs(client, experiment.experiment_id)
    for folder in [*(study.report for study in pipeline_studies(home())), *remembered()]:
        if Record.is_in(folder):
            publish(client, folder)
    publish_sweeps(client)
