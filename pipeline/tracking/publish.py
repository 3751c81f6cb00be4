"""Bring the store up to date with a study's record. Doing so twice changes nothing."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.files import digest, digest_files, read_json, write_json
from ..base.workspace import home, state_folder
from ..reporting.record import Record
from . import runs
from .store import experiment_id, store_lock

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

FILES_TAG = "glassnet.files"  # set last, so it also says that the run is complete
PARENT_TAG = "mlflow.parentRunId"


def publish(client: MlflowClient, folder: Path, *, parent: str | None = None, name: str | None = None) -> str:
    """Log the record in `folder`, and return its run's id. New settings or metrics make a new run."""
    from mlflow.entities import Metric, RunTag

    record = Record.load(folder)
    run = _run_for(client, record, parent)
    run_id = run.info.run_id
    listed = {folder / path: inside for inside, paths in record.files.items() for path in paths}
    places = {place: inside for place, inside in listed.items() if place.is_file()}
    predictor = [folder / record.model] if record.model and (folder / record.model).is_file() else []
    files = digest_files([*places, *predictor])
    # Its duration is its own work, however much later it is logged.
    end = run.info.end_time if record.seconds is None else run.info.start_time + int(1000 * record.seconds)
    if run.data.tags.get(FILES_TAG) == files and (not places or client.list_artifacts(run_id)):
        if run.info.status != "FINISHED":
            client.set_terminated(run_id, end_time=end)
        return run_id

    with runs.running(client, run_id, end):
        client.update_run(run_id, name=name or record.name)
        runs.log_parameters(client, run_id, record.parameters)
        for curves in record.curves:
            runs.log_curves(client, run_id, curves, {})
        has, now = client.get_run(run_id).data.metrics, int(time.time() * 1000)
        finals = [
            Metric(key, x, now, 0) for key, x in record.metrics.items() if x is not None and key not in has
        ]
        client.log_batch(run_id, metrics=finals, tags=[RunTag(*tag) for tag in record.tags.items()])
        for place, inside in places.items():
            client.log_artifact(run_id, str(place), inside or None)
        for path in predictor:
            from .models import log_predictor  # with pandas and Arrow, which only tables need

            log_predictor(client, run_id, path)
        client.set_tag(run_id, FILES_TAG, files)
    return run_id


def _run_for(client: MlflowClient, record: Record, parent: str | None) -> Run:
    experiment = (
        client.get_run(parent).info.experiment_id if parent else experiment_id(client, record.experiment)
    )
    runs.close_abandoned_runs(client, experiment)
    result = digest([record.parameters, record.metrics, record.curves, parent])
    tags = {runs.RESULT_TAG: result} | ({PARENT_TAG: parent} if parent else {})
    with store_lock():
        live = runs.unfinished_run(client, experiment, record.training) if record.training else None
        for known in runs.find_runs(client, experiment, runs.RESULT_TAG, result):
            if live and live.info.status != "RUNNING":  # the same training, done again with the same result
                client.delete_run(live.info.run_id)
            return known
        if live is None:
            return runs.new_run(client, experiment, record.name, tags, record.seconds or 0)
        for tag, value in tags.items():
            client.set_tag(live.info.run_id, tag, value)
        return live


def remember(folder: Path) -> None:
    place = folder.resolve()
    name = str(place.relative_to(home()) if place.is_relative_to(home()) else place)  # the project may move
    write_json(state_folder("outputs") / f"{digest(name)}.json", name)


def remembered() -> list[Path]:
    return [home() / read_json(entry) for entry in sorted(state_folder("outputs").glob("[!.]*.json"))]
