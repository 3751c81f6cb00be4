"""Loss curves, thinned to a size that can be logged and drawn."""

from collections.abc import Callable

import numpy as np

OnProgress = Callable[[int, int, dict[str, float]], None]


def recorded_epochs(epochs: int) -> set[int]:
    """At most 100 epochs, the last among them: evenly spread, and closer at first, where most happens."""
    spread = np.append(np.linspace(1, epochs, 75), np.geomspace(1, epochs, 25))
    return set(spread.round().astype(int).tolist())


class Curves:
    """The losses of one model, in the units of its target."""

    def __init__(self, epochs: int, *, loss_unit: float, on_progress: OnProgress | None):
        self.epochs, self.loss_unit, self.on_progress = epochs, loss_unit, on_progress
        self.points: dict[str, list[float]] = {}

    def add(self, epoch: int, losses: dict[str, float]) -> None:
        losses = {name: float(loss) * self.loss_unit for name, loss in losses.items()}
        for name, value in {"epoch": epoch, **losses}.items():
            self.points.setdefault(name, []).append(value)
        if self.on_progress:
            self.on_progress(epoch, self.epochs, losses)
