"""The training loop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ..base.devices import pick_device
from ..base.errors import GlassnetError
from .architectures import build
from .checkpoints import PARTS, Checkpoint, load_checkpoint
from .folding import measure_by_batch
from .history import History, Origin, snapshot_epochs
from .loss import losses_and_margins
from .optimizers import optimizers_for
from .pair_model import is_matrix
from .settings import Recipe
from .step import gradients_for

# A dead neuron's weights and moments decay toward denormal numbers, which many processors handle very slowly.
SMALLEST_WEIGHT, SMALLEST_MOMENT = 1e-12, 1e-30


@dataclass(frozen=True)
class TrainerState:
    """All that a run needs to go on as if it had never stopped."""

    history: History
    weights: list[np.ndarray]
    optimizers: list[dict[int, dict[str, np.ndarray]]]


class Trainer:
    def __init__(self, recipe: Recipe, start: Checkpoint | None = None) -> None:
        """`start` takes the place of the file that the setting `start_from` names."""
        self.recipe, self.history, self.epoch = recipe, History(), 0
        self.operation, training, device = recipe.task.table, recipe.training, pick_device(recipe.device)
        self.tokens, self.labels, self.is_training = (
            torch.from_numpy(x).to(device)
            for x in (self.operation.tokens, self.operation.labels, recipe.task.training_mask(recipe.seed))
        )
        self.model = build(recipe.task.modulus, recipe.model).initialize(recipe.seed)
        self.start = None
        if training.start_from:
            parts = recipe.model.model_dump(include=PARTS)
            self.start = self._take_weights(start or load_checkpoint(Path(training.start_from), parts))
        named = {name: weight.detach() for name, weight in self.model.to(device).weights().items()}
        for name in filter(is_matrix, named):
            named[name] *= training.init_scale
        self.weights = list(named.values())
        self.optimizers = optimizers_for(named, self.model.hidden_matrices(), training)
        self.gradients = gradients_for(
            self.model, self.tokens[self.is_training], self.labels[self.is_training], training.loss
        )

    def _take_weights(self, start: Checkpoint) -> Origin:
        self.model.load_state_dict(start.model.state_dict())
        seen = None
        if start.is_training is not None:
            known = torch.zeros(self.operation.answers.shape, dtype=torch.bool)
            known[*start.tokens[start.is_training, :2].T] = True
            seen = int(known[*self.tokens[~self.is_training, :2].cpu().T].sum())
        return Origin(Path(self.recipe.training.start_from or "").name, seen)

    def run(self) -> Iterator[History]:
        """Train to the end, pausing after each evaluation."""
        training = self.recipe.training
        if not self.history.epoch:
            yield self.evaluate()
        while not self.finished:
            for _ in range(min(training.evaluate_every, training.epochs - self.epoch)):
                self.step()
            self._flush_tiny_numbers()
            yield self.evaluate()

    @property
    def finished(self) -> bool:
        training = self.recipe.training
        settled = self.history.has_settled(epochs=training.settle_epochs, tolerance=training.settle_tolerance)
        return (
            self.epoch == training.epochs
            or (training.stop_when_settled and settled)
            or (training.stop_when_grokked and self.history.grokked_at is not None)
        )

    @property
    def is_at_snapshot(self) -> bool:
        return self.epoch in self._snapshot_epochs or self.finished

    @cached_property
    def _snapshot_epochs(self) -> set[int]:
        size = len(replace(self.checkpoint(), epoch=0).to_bytes())
        return snapshot_epochs(self.recipe.training, bytes_each=size)

    def step(self) -> None:
        """One epoch."""
        training, batches = self.recipe.training, self._batches()
        for done, batch in enumerate(batches, start=1):
            for weight, gradient in zip(self.weights, self.gradients(batch), strict=True):
                weight.grad = gradient.contiguous()
            for optimizer in self.optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = training.rate_at(self.epoch + done / len(batches))
                optimizer.step()
        self.epoch += 1

    def _batches(self) -> Sequence[np.ndarray | None]:
        """The order follows from the seed and the epoch alone, so a resumed run repeats it."""
        if (size := self.recipe.training.batch_size) is None:
            return [None]
        count = int(self.is_training.sum())
        order = np.random.default_rng([self.recipe.seed, self.epoch + 1]).permutation(count)
        return np.array_split(order, math.ceil(count / size))  # evenly, as a last batch of a few is all noise

    def evaluate(self) -> History:
        losses, margins = measure_by_batch(self.model, losses_and_margins, self.tokens, self.labels).T
        right = (margins > 0).double()
        if not math.isfinite(losses.sum()):
            raise GlassnetError(
                f"training diverged by epoch {self.epoch}; lower training.learning_rate, "
                f"which is {self.recipe.training.learning_rate:g}"
            )
        self.history.append(
            epoch=self.epoch,
            train_loss=losses[self.is_training].mean().item(),
            test_loss=losses[~self.is_training].mean().item(),
            train_accuracy=right[self.is_training].mean().item(),
            test_accuracy=right[~self.is_training].mean().item(),
            weight_norm=sum(weight.square().sum().item() for weight in self.weights),
        )
        return self.history

    def _flush_tiny_numbers(self) -> None:
        moments = [x for each in self.optimizers for state in each.state.values() for x in state.values()]
        for tensors, smallest in (self.weights, SMALLEST_WEIGHT), (moments, SMALLEST_MOMENT):
            for tensor in tensors:
                tensor.masked_fill_(tensor.abs() < smallest, 0)

    def checkpoint(self) -> Checkpoint:
        """A view, valid until the next step, like `state`."""
        settings = self.recipe.model_dump(mode="json", exclude_defaults=True)
        return Checkpoint(self.model, self.operation, self.is_training.cpu(), settings, self.epoch)

    def state(self) -> TrainerState:
        moments = [
            {index: {name: x.cpu().numpy() for name, x in own.items()} for index, own in state.items()}
            for state in (optimizer.state_dict()["state"] for optimizer in self.optimizers)
        ]
        return TrainerState(self.history, [weight.cpu().numpy() for weight in self.weights], moments)

    def restore(self, state: TrainerState) -> None:
        self.history, self.epoch = state.history, state.history.epoch[-1]
        for weight, saved in zip(self.weights, state.weights, strict=True):
            weight.copy_(torch.from_numpy(saved))
        for optimizer, arrays in zip(self.optimizers, state.optimizers, strict=True):
            moments = {i: {name: torch.tensor(x) for name, x in own.items()} for i, own in arrays.items()}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
