"""The training loop: full-batch AdamW."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ..base.devices import pick_device
from ..base.errors import GlassnetError
from .architectures import build
from .checkpoints import Checkpoint
from .folding import batch_size, logits_by_batch
from .history import History
from .loss import losses_and_margins
from .settings import Recipe
from .step import gradients_for

# A dead neuron's weights and moments decay toward denormal numbers, which many processors handle very slowly.
SMALLEST_WEIGHT, SMALLEST_MOMENT = 1e-12, 1e-30


@dataclass(frozen=True)
class TrainerState:
    """All that a run needs to go on as if it had never stopped."""

    history: History
    weights: list[np.ndarray]
    optimizer: dict[int, dict[str, np.ndarray]]


class Trainer:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.history, self.epoch = recipe, History(), 0
        device = pick_device(recipe.device)
        self.model = build(recipe.task.modulus, recipe.model).initialize(recipe.seed).to(device)
        self.operation, training = recipe.task.table, recipe.training
        self.tokens, self.labels, self.is_training = (
            torch.from_numpy(x).to(device)
            for x in (self.operation.tokens, self.operation.labels, recipe.task.training_mask(recipe.seed))
        )
        self.gradients = gradients_for(
            self.model, self.tokens[self.is_training], self.labels[self.is_training]
        )
        self.weights = [weight.detach() for weight in self.model.weights().values()]
        self.optimizer = torch.optim.AdamW(
            self.weights,
            training.learning_rate,
            training.betas,
            weight_decay=training.weight_decay,
            fused=True,
        )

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
        return self.epoch == training.epochs or (training.stop_when_settled and settled)

    def step(self) -> None:
        training = self.recipe.training
        self.epoch += 1
        for weight, gradient in zip(self.weights, self.gradients(), strict=True):
            weight.grad = gradient.contiguous()
        warmed_up = min(1, self.epoch / max(1, training.warmup_epochs))
        self.optimizer.param_groups[0]["lr"] = training.learning_rate * warmed_up
        self.optimizer.step()

    def evaluate(self) -> History:
        logits, labels = logits_by_batch(self.model, self.tokens), self.labels.split(batch_size(self.tokens))
        losses, margins = torch.cat([*map(losses_and_margins, logits, labels, strict=True)]).T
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
        moments = [tensor for state in self.optimizer.state.values() for tensor in state.values()]
        for tensors, smallest in (self.weights, SMALLEST_WEIGHT), (moments, SMALLEST_MOMENT):
            for tensor in tensors:
                tensor.masked_fill_(tensor.abs() < smallest, 0)

    def checkpoint(self) -> Checkpoint:
        """A view, valid until the next step, like `state`."""
        settings = self.recipe.model_dump(mode="json", exclude_defaults=True)
        return Checkpoint(self.model, self.operation, self.is_training.cpu(), settings, self.epoch)

    def state(self) -> TrainerState:
        moments = self.optimizer.state_dict()["state"]
        arrays = {index: {name: x.cpu().numpy() for name, x in own.items()} for index, own in moments.items()}
        return TrainerState(self.history, [weight.cpu().numpy() for weight in self.weights], arrays)

    def restore(self, state: TrainerState) -> None:
        self.history, self.epoch = state.history, state.history.epoch[-1]
        for weight, saved in zip(self.weights, state.weights, strict=True):
            weight.copy_(torch.from_numpy(saved))
        moments = {
            i: {name: torch.tensor(x) for name, x in own.items()} for i, own in state.optimizer.items()
        }
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
