"""A sweep in MLflow: one parent run, with a child for each finished trial."""

from typing import TYPE_CHECKING

from tqdm import tqdm

from ..errors import GlassnetError
from ..tracking.publish import publish
from ..tracking.store import open_store
from .sweep import Sweep
from .trial import Trial

if TYPE_CHECKING:
    from mlflow import MlflowClient


class SweepLog:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self.store_is_down = sweep, False
        self.logged: set[Trial] = set()

    def publish(self, client: "MlflowClient") -> None:
        parent = publish(client, self.sweep.folder)
        for trial in self.sweep.distinct_trials:
            if trial not in self.logged and trial.has_results:
                publish(client, trial.folder, parent=parent, name=self.sweep.label_of(trial))
                self.logged.add(trial)

    def update(self) -> None:
        with open_store() as client:
            self.publish(client)

    def try_to_update(self) -> None:
        """A store that is down is named once, and the trials go on without it."""
        if not self.store_is_down:
            try:
                self.update()
            except GlassnetError as problem:
                tqdm.write(f"warning: {problem}. The trials go on, and nothing is lost.")
                self.store_is_down = True


def publish_sweeps(client: "MlflowClient") -> None:
    for sweep in Sweep.all_saved():
        SweepLog(sweep).publish(client)
