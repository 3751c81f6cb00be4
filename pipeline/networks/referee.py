"""Watching a stack train: loss curves, early stopping, divergence, and the best start of each model."""

from collections.abc import Sequence

import numpy as np
import torch

from ..errors import GlassnetError
from .curves import Curves, recorded_epochs
from .objective import Objective
from .settings import Network

# A model whose loss ends this many times above its untrained loss has diverged, even if it is finite.
DIVERGED = 10


class Referee:
    """Judges each start by its validation loss under early stopping, and otherwise by its training loss."""

    def __init__(self, objective: Objective, network: Network, curves: Sequence[Curves]):
        self.objective, self.network, self.curves = objective, network, curves
        starts = objective.stack.starts
        self.train_rows = np.stack([start.measured_rows for start in starts])
        self.validation_rows = np.stack([start.validation_rows for start in starts])
        self.starts_of = np.arange(len(starts)).reshape(len(curves), network.restarts)
        self.recorded = recorded_epochs(network.epochs)
        self.untrained_loss = objective.evaluate(self.train_rows)
        self.running = np.ones(len(starts), dtype=bool)
        self.best_loss = np.full(len(starts), np.inf)
        self.best_epoch = np.zeros(len(starts), dtype=int)
        self.best_state = [tensor.clone() for tensor in objective.stack.state]

    def review(self, epoch: int) -> None:
        """Look at the stack after `epoch`, counted from 1."""
        if not self.network.early_stopping and epoch not in self.recorded:
            return
        ran = self.running.copy()
        if self.network.early_stopping:
            judged = self.objective.evaluate(self.validation_rows)
            self._keep_best(epoch, judged)
            self.running &= epoch - self.best_epoch < self.network.patience
        else:
            judged = self.best_loss = self.objective.evaluate(self.train_rows)
        self.running &= np.isfinite(judged)

        has_ended = ~self.running[self.starts_of].any(axis=1)
        due = ran[self.starts_of].any(axis=1) & (has_ended | (epoch in self.recorded))
        if not due.any():
            return
        losses = {"train_loss": judged}
        if self.network.early_stopping:
            losses = {"train_loss": self.objective.evaluate(self.train_rows), "validation_loss": judged}
        # The winner is not known until the end, so a curve follows whichever start leads at the time.
        leaders = self._leaders(np.where(ran, judged, np.inf))
        for model in np.flatnonzero(due & np.isfinite(judged[leaders])).tolist():
            self.curves[model].add(epoch, {name: loss[leaders[model]] for name, loss in losses.items()})

    def winners(self) -> list[int]:
        """The best start of each model. Under early stopping, the stack goes back to its best weights."""
        if self.network.early_stopping:
            for tensor, best in zip(self.objective.stack.state, self.best_state, strict=True):
                tensor.copy_(best)
        winners = self._leaders(self.best_loss)
        growth = self.objective.evaluate(self.train_rows) - DIVERGED * self.untrained_loss
        if not (np.isfinite(self.best_loss) & (growth <= 0))[winners].all():
            raise diverged(self.network)
        return winners.tolist()

    def _leaders(self, losses: np.ndarray) -> np.ndarray:
        return self.starts_of[:, 0] + losses[self.starts_of].argmin(axis=1)

    def _keep_best(self, epoch: int, losses: np.ndarray) -> None:
        # A start that has stopped goes on computing beside the others, but nothing more of it is kept.
        improved = self.running & (losses < self.best_loss)
        self.best_loss[improved], self.best_epoch[improved] = losses[improved], epoch
        chosen = torch.from_numpy(improved).to(self.objective.stack.device)[:, None, None]
        for tensor, best in zip(self.objective.stack.state, self.best_state, strict=True):
            torch.where(chosen, tensor, best, out=best)


def diverged(network: Network) -> GlassnetError:
    return GlassnetError(
        f"training diverged: the loss grew instead of falling, because steps of {network.optimizer} at "
        f"learning_rate={network.learning_rate:g} are too large for this data; try "
        f"network.learning_rate={min(network.learning_rate / 10, 0.01):g}"
    )
