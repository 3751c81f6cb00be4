"""Opening the MLflow store: the project's own SQLite file, or the server in MLFLOW_TRACKING_URI."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from filelock import FileLock

from ..base.errors import GlassnetError
from ..base.process import stay_offline
from ..base.workspace import home, state_folder
from .runs import HOST_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"
ANSWER_SECONDS = 4
ADDRESSES = {"experiments": "artifact_location", "runs": "artifact_uri", "logged_models": "artifact_location"}


def team_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def local_uri(database: Path | None = None) -> str:
    return f"sqlite:///{quote((database or home() / DATABASE).as_posix())}"


def store_name() -> str:
    return _without_password(team_uri() or str(home() / DATABASE))


def _without_password(text: str) -> str:
    return re.sub(r"://[^/\s]+@", "://", text)


def store_lock() -> FileLock:
    """Held while something is looked for and, if absent, created."""
    return FileLock(state_folder("locks") / "mlflow.lock", is_singleton=True)


@contextmanager
def open_store() -> Iterator[MlflowClient]:
    """A client. Any failure of the store inside the block becomes a message that names the store."""
    stay_offline()
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    uri = team_uri()
    try:
        if uri is None:
            with store_lock():
                _prepare_local_store()
        elif uri.startswith("http"):
            _check_answers(uri)
        yield MlflowClient(uri or local_uri())
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        cause = _without_password(str(error)).partition("\n")[0][:200]
        raise GlassnetError(f"cannot log to MLflow at {store_name()}: {cause}") from None


def _check_answers(uri: str) -> None:
    import requests

    try:
        requests.head(uri, timeout=ANSWER_SECONDS)
    except requests.exceptions.SSLError:
        return  # it is there, and MLflow has certificate settings of its own
    except requests.RequestException:
        raise ConnectionError("the server does not answer; start it, or unset MLFLOW_TRACKING_URI") from None


def _prepare_local_store() -> None:
    database = home() / DATABASE
    if not database.exists():
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        # Built aside, as a store whose creation was interrupted can never be opened.
        draft = state_folder("locks") / DATABASE
        draft.unlink(missing_ok=True)
        SqlAlchemyStore(local_uri(draft), (home() / ARTIFACTS).as_uri()).engine.dispose()
        draft.replace(database)
    _follow_move(database)


def _follow_move(database: Path) -> None:
    """MLflow stores absolute artifact paths and has no call to change them, so they are rewritten here.

    Only for glassnet's experiments: those that hold a run of its own, in the folder that it gave them.
    """
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        experiments = connection.execute(
            "SELECT experiment_id, name, artifact_location FROM experiments WHERE experiment_id IN "
            "(SELECT experiment_id FROM runs JOIN tags USING (run_uuid) WHERE key = ?)",
            [HOST_TAG],
        ).fetchall()
        for experiment, name, old in experiments:
            new = artifact_root() + _folder_of(name)
            if old != new and re.fullmatch(rf"file:.*/{ARTIFACTS}/{_folder_of(name)}", old or ""):
                for table, column in ADDRESSES.items():
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE experiment_id = :experiment AND instr({column}, :old) = 1",
                        {"old": old, "new": new, "experiment": experiment},
                    )


def _folder_of(experiment: str) -> str:
    return re.sub(r"\W+", "-", experiment.lower())


def artifact_root() -> str:
    return (home() / ARTIFACTS).as_uri() + "/"


def experiment_id(client: MlflowClient, name: str) -> str:
    with store_lock():
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            return client.create_experiment(name, None if team_uri() else artifact_root() + _folder_of(name))
        if experiment.lifecycle_stage == "deleted":
            # Its name stays taken. Restoring it also restores its runs, so those are deleted again.
            client.restore_experiment(experiment.experiment_id)
            while runs := client.search_runs([experiment.experiment_id]):
                for run in runs:
                    client.delete_run(run.info.run_id)
        return experiment.experiment_id
