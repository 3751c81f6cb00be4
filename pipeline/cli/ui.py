"""glassnet ui"""

import json
import os
import shutil
import socket
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import urlencode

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

HOST = "127.0.0.1"
NOT_GENAI = "workflowType=machine_learning"  # MLflow otherwise opens its GenAI pages
CURVES, MOST_CURVES = ("train_loss", "validation_loss", "test_loss"), 3


def run(port: int) -> None:
    if team_uri() is None:
        _check_free(port)
    with open_store() as client:
        _publish_everything(client)
        pages = [*_pages(client)]
    if team_uri():
        print(f"The results are at {store_name()}")
        return

    from mlflow.cli import server

    # The server calls Docker at start-up if it finds it on the PATH, and has no switch for that.
    os.environ["PATH"] = os.pathsep.join(x for x in os.get_exec_path() if not shutil.which("docker", path=x))

    print("The MLflow UI starts in a few seconds. Ctrl-C stops it.")
    for name, page in pages:
        print(f"  {name}: http://{HOST}:{port}/{page}", flush=True)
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


def _pages(client: MlflowClient) -> Iterator[tuple[str, str]]:
    """What each shows, and its address. The first has the curves of the runs that ended last."""
    experiments = {x.experiment_id: x.name for x in client.search_experiments() if x.name != "Default"}
    with_curves = experiments and client.search_runs(
        [*experiments], "metrics.train_loss >= 0", max_results=100, order_by=["end_time DESC"]
    )
    if with_curves:
        latest = with_curves[0].info.experiment_id
        runs = [run for run in with_curves if run.info.experiment_id == latest][:MOST_CURVES]
        query = {
            "runs": [run.info.run_id for run in runs],
            "metric": "train_loss",
            "experiments": [latest],
            "plot_metric_keys": [name for name in CURVES if any(name in run.data.metrics for run in runs)],
        }
        own = urlencode({name: json.dumps(x, separators=(",", ":")) for name, x in query.items()}, safe=",")
        yield "The latest runs' curves", f"#/metric?{own}&x_axis=step&y_axis_scale=log&{NOT_GENAI}"
    for number, name in experiments.items():
        yield name, f"#/experiments/{number}/runs?{NOT_GENAI}"
    if not experiments:
        yield "There are no runs yet", ""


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
