"""Show a training as it goes: a progress bar, and curves in MLflow."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ..devices import pick_device
from ..files import digest, digest_files
from ..tracking.live import LiveCurves
from ..tracking.runs import Curves
from ..validation import Settings
from ..workspace import LIBRARY
from .bars import IN_TRIAL, progress_bar, show_losses
from .study import Study


def training_key(needs: Settings, *, code: list[str], data: list[Path]) -> str:
    """Differs whenever the settings, the data, or the library's files that match the patterns `code` do."""
    sources = [file for pattern in ["*.py", *code] for file in LIBRARY.glob(pattern)]
    rounding = pick_device(needs.model_dump()["device"]).type, torch.get_num_threads(), torch.__version__
    return digest([needs, rounding, digest_files(sources), digest_files(data)])


@contextmanager
def watching(
    study: Study, needs: Settings, key: str, *, epochs: int, start: int = 0
) -> Iterator[Callable[[Curves], None]]:
    """Yields a function to call with the curves so far."""
    with (
        LiveCurves(study.experiment, study.run_name, key, needs.model_dump(mode="json")) as live,
        progress_bar(study.name, total=epochs, initial=start, unit="epoch") as bar,
    ):

        def show(curves: Curves) -> None:
            show_losses(bar, curves)
            if IN_TRIAL not in os.environ:
                live.update(curves)

        yield show
