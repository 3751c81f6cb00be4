"""Progress bars."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tqdm import tqdm

# Set in a sweep's trials, which leave the terminal and the MLflow store to the process that started them.
IN_TRIAL = "GLASSNET_IN_TRIAL"


def progress_bar(description: str, **options: Any) -> tqdm:
    """Shown once the work has lasted a second; redrawn seldom when it goes to a log."""
    every = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=description, delay=1, mininterval=every, disable=IN_TRIAL in os.environ, **options)


def show_losses(bar: tqdm, curves: Mapping[str, Sequence[float]]) -> None:
    """Move the bar to the curves' last epoch."""
    losses = {name: f"{values[-1]:.2e}" for name, values in curves.items() if name.endswith("_loss")}
    bar.set_postfix(losses, refresh=False)
    bar.update(curves["epoch"][-1] - bar.n)
