"""Show work as it goes: progress bars, and curves that appear in MLflow while a model trains."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import TracebackType
from typing import Any, Self

from tqdm import tqdm

from ..base.errors import GlassnetError
from ..base.settings import Settings
from ..base.workspace import home
from ..reporting.record import run_name
from ..studies.kinds import kind_of
from ..studies.study import Curves, Study, Timekeeper
from . import runs
from .store import experiment_id, open_store, store_lock

WORK = {
    "l2_search": "choosing the L2 penalty",
    "baselines": "linear model and boosting",
    "shapley": "Shapley values",
    "ranks": "ranking features in each split",
    "snapshots": "progress measures",
}

# A training that ends sooner is not worth the seconds that loading MLflow takes, and is logged afterwards.
SECONDS_BETWEEN_UPDATES = 3


class LiveMonitor(Timekeeper):
    def __init__(self) -> None:
        super().__init__(home() / ".glassnet" / "seconds")
        self.bars: dict[str, tqdm] = {}

    @contextmanager
    def training(
        self, study: Study, needs: Settings, key: str, *, epochs: int, may_stop_sooner: bool, start: int = 0
    ) -> Iterator[Callable[[Curves], None]]:
        with (
            LiveCurves(
                kind_of(study).experiment, run_name(study), key, needs.model_dump(mode="json")
            ) as live,
            epoch_bar(study.name, epochs, may_stop_sooner=may_stop_sooner, start=start) as bar,
        ):

            def show(curves: Curves) -> None:
                show_losses(bar, curves)
                live.update(curves)

            yield show

    def progress(self, work: str, done: int, total: int) -> None:
        if work not in self.bars:
            self.bars[work] = progress_bar(WORK.get(work, work), total=total, leave=False)
        self.bars[work].update(done - self.bars[work].n)
        if done == total:
            self.bars.pop(work).close()


def progress_bar(description: str, **options: Any) -> tqdm:
    """Shown once the work has lasted a second; redrawn seldom when it goes to a log."""
    every = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10
    return tqdm(desc=description, delay=1, mininterval=every, **options)


def epoch_bar(name: str, epochs: int, *, may_stop_sooner: bool, start: int = 0) -> tqdm:
    """A limit that training seldom reaches gives no estimate of the time left."""
    if not may_stop_sooner:
        return progress_bar(name, total=epochs, initial=start, unit="epoch")
    layout = f"{{desc}}: epoch {{n:,}} of at most {epochs:,} [{{elapsed}}, {{rate_fmt}}{{postfix}}]"
    return progress_bar(name, initial=start, unit="epoch", bar_format=layout)


def show_losses(bar: tqdm, curves: Curves) -> None:
    """Move the bar to the curves' last epoch."""
    losses = {name: f"{values[-1]:.2e}" for name, values in curves.items() if name.endswith("_loss")}
    bar.set_postfix(losses, refresh=False)
    bar.update(curves["epoch"][-1] - bar.n)


class LiveCurves:
    """Never raises: a store that is down is named once, and training goes on without it."""

    def __init__(self, experiment: str, name: str, training: str, parameters: Mapping[str, Any]) -> None:
        self.experiment, self.name, self.training, self.parameters = experiment, name, training, parameters
        self.started = time.monotonic()
        self.due = self.started + SECONDS_BETWEEN_UPDATES
        self.run_id: str | None = None
        self.logged: dict[str, set[int]] = {}
        self.curves: Curves = {}
        self.open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def update(self, curves: Curves) -> None:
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
                self.client,
                experiment,
                self.name,
                {runs.TRAINING_TAG: self.training},
                time.monotonic() - self.started,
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
