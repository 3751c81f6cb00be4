"""The training loop of a stack of networks: its steps, its loss curves, and when each start stops."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim.adam import adam

from ..base.errors import GlassnetError
from .models import Layer
from .settings import Network
from .stack import MEASURED_ROWS, Batch, Objective, Stack

# Unused weights and their momentum shrink towards denormal numbers, on which processors crawl.
NEGLIGIBLE = 1e-15
ENOUGH_ROWS = 100  # held out by one member
FEW_ROWS = 1000  # shrinkage levels off below this
WARM_UP = 0.1  # the share of one cycle in which the rate rises

# A model whose loss ends this many times above its untrained loss has diverged, even if it is finite.
DIVERGED = 10


def learning_rate(network: Network, epoch: int, epochs: int) -> float:
    """The rate in `epoch`, counted from 0. Schedules stretch over the run, however long it is."""
    match network.schedule:
        case "constant":
            decayed = 0.0
        case "step":
            decayed = epoch * (network.rate_drops + 1) // epochs / network.rate_drops
        case "exponential":
            decayed = epoch / max(epochs - 1, 1)
        case "one_cycle":
            done = (epoch + 0.5) / epochs
            height = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            return network.learning_rate * np.interp(height, [0, 1], [network.final_rate_share, 1]).item()
    return network.learning_rate * network.final_rate_share**decayed


class Optimizer:
    """The steps of `torch.optim`'s SGD, Adam and AdamW, whose classes take a second to import a compiler."""

    def __init__(self, stack: Stack):
        self.network = stack.network
        self.parameters, self.gradient = stack.parameters, stack.gradient
        self.weights = stack.parameters[..., : stack.weight_count]
        self.weight_gradient = stack.gradient[..., : stack.weight_count]
        self.momentum = torch.zeros_like(self.parameters)
        self.mean_square = torch.zeros_like(self.parameters)
        self.steps = self.parameters.new_zeros(())
        self.shrinkage = self.network.shrinkage / (len(stack.starts[0].split.targets) + FEW_ROWS)
        # Of each start's untrained loss. As in ridge regression, a noisy target calls for more shrinkage.
        self.unexplained = self.parameters.new_ones(len(stack.starts), 1, 1)

    def step(self, rate: float, l2: Float[Tensor, "start 1 1"] | None) -> None:
        """Follow the stack's gradient plus that of l1·Σ|w| + l2·Σw², which leave biases alone."""
        if l2 is not None:
            self.weight_gradient.addcmul_(self.weights, l2, value=2)
        if self.shrinkage:
            self.parameters.mul_(1 - rate * self.shrinkage * self.unexplained)
        if self.network.l1:
            self.weight_gradient.add_(self.weights.sign(), alpha=self.network.l1)
        if self.network.optimizer == "sgd":
            self.parameters.mul_(1 - rate * self.network.weight_decay).sub_(self.gradient * rate)
        else:
            adam(
                [self.parameters],
                [self.gradient],
                [self.momentum],
                [self.mean_square],
                [],
                [self.steps],
                fused=True,
                decoupled_weight_decay=self.network.optimizer == "adamw",
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.network.weight_decay,
                eps=1e-8,
                maximize=False,
            )
        for values in (self.parameters, self.momentum):
            torch.hardshrink(values, NEGLIGIBLE, out=values)


class TrainingLoop:
    def __init__(self, objective: Objective):
        self.objective, self.stack = objective, objective.stack
        self.optimizer = Optimizer(self.stack)
        self.only_batch = list(self._draw_batches()) if self.stack.starts[0].full_batch else None

    def run(self, epochs: int, l2: Float[np.ndarray, " start"]) -> Iterator[int]:
        """Go once through the learning-rate schedule, yielding after each epoch how many are done.

        Between epochs, and at the end, the stack holds the running average of its weights.
        """
        weights, averaging = self.stack.parameters, self.stack.network.averaging
        penalty = weights.new_tensor(l2)[:, None, None] if l2.any() else None
        average, latest = weights.clone(), weights.clone()
        for epoch in range(epochs):
            rate = learning_rate(self.stack.network, epoch, epochs)
            if averaging:
                weights.copy_(latest)
            for batch in self.only_batch or self._draw_batches():
                self.objective.backpropagate(batch)
                self.optimizer.step(rate, penalty)
            if averaging:
                latest.copy_(weights)
                weights.copy_(average.lerp_(latest, max(1 - averaging, 1 / (epoch + 1))))
            yield epoch + 1

    def _draw_batches(self) -> Iterable[Batch]:
        rows = np.stack([start.draw_batches() for start in self.stack.starts], axis=1)  # [batch, start, row]
        return map(self.objective.batch, rows)


OnCurves = Callable[[dict[str, list[float]]], None]


def recorded_epochs(epochs: int) -> set[int]:
    """At most 100 epochs, the last among them: evenly spread, and closer at first, where most happens."""
    spread = np.append(np.linspace(1, epochs, 75), np.geomspace(1, epochs, 25))
    return set(spread.round().astype(int).tolist())


class LossLog:
    """The losses of one model, in the units of its target."""

    def __init__(self, loss_unit: float = 1, on_progress: OnCurves | None = None):
        self.loss_unit, self.on_progress = loss_unit, on_progress
        self.test_loss: Callable[[list[Layer]], float] | None = None  # only watched; it decides nothing
        self.points: dict[str, list[float]] = {}

    def add(self, epoch: int, losses: dict[str, float]) -> None:
        losses = {name: float(loss) * self.loss_unit for name, loss in losses.items()}
        for name, value in {"epoch": epoch, **losses}.items():
            self.points.setdefault(name, []).append(value)
        if self.on_progress:
            self.on_progress(self.points)


class EarlyStopping:
    """Judges each start by its validation loss under early stopping, and otherwise by its training loss."""

    def __init__(self, objective: Objective, network: Network, curves: Sequence[LossLog]):
        self.objective, self.network, self.curves = objective, network, curves
        starts = objective.stack.starts
        self.train_rows = np.stack([start.measured_rows for start in starts])
        self.validation_rows = np.stack([start.validation_rows[:MEASURED_ROWS] for start in starts])
        self.starts_of = np.arange(len(starts)).reshape(len(curves), network.restarts)
        self.recorded = recorded_epochs(network.epochs)
        self.untrained_loss = objective.evaluate(self.train_rows)
        self.unexplained = np.ones(len(starts))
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
            judged = self._validation_losses()
            self._keep_best(epoch, judged)
            self.running &= epoch - self.best_epoch < self.network.patience
        else:
            judged = self.best_loss = self.objective.evaluate(self.train_rows)
        self.running &= np.isfinite(judged)
        self.unexplained = np.fmin(judged / np.maximum(self.untrained_loss, 1e-30), 1)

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
            curve, own = self.curves[model], {name: loss[leaders[model]] for name, loss in losses.items()}
            if curve.test_loss:
                own["test_loss"] = curve.test_loss(self.objective.stack.weights_of(leaders[model]))
            curve.add(epoch, own)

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

    def _validation_losses(self) -> np.ndarray:
        """A few rows would be a noisy judge, so on a small table a model's members pool theirs."""
        losses = self.objective.evaluate(self.validation_rows)
        if self.validation_rows.shape[1] >= ENOUGH_ROWS:
            return losses
        by_member = losses.reshape(-1, self.network.members, self.network.restarts)
        return by_member.mean(axis=1).repeat(self.network.members, axis=0).ravel()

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
