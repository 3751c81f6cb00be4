"""Curves that appear in MLflow while a model trains."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from types import TracebackType
from typing import Any, Self

from tqdm import tqdm

from ..errors import GlassnetError
from . import runs
from .store import experiment_id, open_store, store_lock

# A training that ends sooner is not worth the seconds that loading MLflow takes, and is logged afterwards.
SECONDS_BETWEEN_UPDATES = 3


class LiveCurves:
    """Never raises: a store that is down is named once, and training goes on without it."""

    def __init__(self, experiment: str, name: str, training: str, parameters: Mapping[str, Any]) -> None:
        self.experiment, self.name, self.training, self.parameters = experiment, name, training, parameters
        self.due = time.monotonic() + SECONDS_BETWEEN_UPDATES
        self.run_id: str | None = None
        self.logged: dict[str, set[int]] = {}
        self.curves: runs.Curves = {}
        self.open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def update(self, curves: runs.Curves) -> None:
        self.curves = curves
        if time.monotonic() >= self.due:
            self._send()

    def _send(self) -> None:
        try:
            with self.open as connection:
                if self.run_id is None:
                    self.client = connection.enter_context(open_store())
                    self.run_id = self._find_or_create_run()
                    connection.enter_context(runs.running(self.client, self.run_id))
                runs.log_curves(self.client, self.run_id, self.curves, self.logged)
                self.open = connection.pop_all()
            self.due = time.monotonic() + SECONDS_BETWEEN_UPDATES
        except GlassnetError as problem:
            tqdm.write(f"warning: {problem}. Training goes on, and nothing is lost.")
            self.due, self.run_id = float("inf"), None

    def _find_or_create_run(self) -> str:
        experiment = experiment_id(self.client, self.experiment)
        runs.close_abandoned_runs(self.client, experiment)
        with store_lock():
            run = runs.unfinished_run(self.client, experiment, self.training) or runs.new_run(
                self.client, experiment, self.name, {runs.TRAINING_TAG: self.training}
            )
        runs.log_parameters(self.client, run.info.run_id, self.parameters)
        return run.info.run_id

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None and self.run_id is not None:
            self._send()
        with suppress(GlassnetError):  # the training's own error, if there is one, is the one to show
            self.open.__exit__(kind, error, trace)
