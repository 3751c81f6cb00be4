"""Full-batch AdamW on the folded step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch.optim.adamw import adamw

from ..devices import pick_device
from ..errors import GlassnetError
from .folding import logits_in_batches
from .history import History
from .settings import Recipe
from .step import gradients_for
from .task import all_pairs, answers, cross_entropy, margins, training_mask
from .transformer import Transformer

ADAM_EPSILON = 1e-8
# A dead neuron's weights and moments decay toward denormal numbers, which many processors handle very slowly.
SMALLEST_WEIGHT, SMALLEST_MOMENT = 1e-12, 1e-30


@dataclass(frozen=True)
class TrainerState:
    """All that a run needs to go on as if it had never stopped."""

    history: History
    tensors: list[np.ndarray]


class Trainer:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.history, self.epoch = recipe, History(), 0
        device = pick_device(recipe.device)
        self.model = Transformer(recipe.task.modulus, recipe.model).initialize(recipe.seed).to(device)
        self.tokens = all_pairs(recipe.task.modulus).to(device)
        self.is_training = training_mask(recipe.task, recipe.seed).to(device)
        self.gradients = gradients_for(self.model, self.tokens[self.is_training])
        self.weights = [weight.detach() for weight in self.model.weights().values()]
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [torch.zeros((), device=device) for _ in self.weights]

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
        adamw(
            self.weights,
            [gradient.contiguous() for gradient in self.gradients()],
            self.means,
            self.squares,
            [],
            self.steps,
            lr=training.learning_rate * min(1, self.epoch / max(1, training.warmup_epochs)),
            beta1=training.betas[0],
            beta2=training.betas[1],
            weight_decay=training.weight_decay,
            eps=ADAM_EPSILON,
            fused=True,
            amsgrad=False,
            maximize=False,
        )

    def evaluate(self) -> History:
        logits, labels = logits_in_batches(self.model, self.tokens), answers(self.tokens)
        losses, right = cross_entropy(logits, labels).double(), (margins(logits, labels) > 0).double()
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
        for tensors, smallest in (
            (self.weights, SMALLEST_WEIGHT),
            (self.means + self.squares, SMALLEST_MOMENT),
        ):
            for tensor in tensors:
                tensor.masked_fill_(tensor.abs() < smallest, 0)

    @property
    def _changing(self) -> list[torch.Tensor]:
        return self.weights + self.means + self.squares + self.steps

    def state(self) -> TrainerState:
        """A view, valid until the next step."""
        return TrainerState(self.history, [tensor.cpu().numpy() for tensor in self._changing])

    def restore(self, state: TrainerState) -> None:
        self.history, self.epoch = state.history, state.history.epoch[-1]
        for tensor, saved in zip(self._changing, state.tensors, strict=True):
            tensor.copy_(torch.from_numpy(saved))
