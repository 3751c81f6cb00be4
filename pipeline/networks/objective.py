"""The rows of every split on one device, and the loss of a stack of networks on them."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn import functional

from ..validation import Task
from .examples import Examples
from .stack import Stack

ROWS_AT_ONCE = 256

Batch = tuple[Float[Tensor, "start column row"], Float[Tensor, "start 1 row"]]


class Objective:
    """Mean squared error or cross-entropy. The starts of the stack belong to the splits in equal runs."""

    def __init__(self, stack: Stack, examples: Sequence[Examples], task: Task):
        self.stack, self.task = stack, task
        rows = len(examples[0].targets)
        inputs = np.zeros((len(examples), rows, stack.columns), np.float32)
        for padded, split in zip(inputs, examples, strict=True):
            padded[:, : split.inputs.shape[1]] = split.inputs
        targets = np.concatenate([split.targets for split in examples], dtype=np.float32)
        self.inputs = torch.from_numpy(inputs).flatten(0, 1).to(stack.device)
        self.targets = torch.from_numpy(targets).to(stack.device)
        self.first_rows = np.arange(len(examples)).repeat(len(stack.starts) // len(examples)) * rows

    def batch(self, rows: Int[np.ndarray, "start row"]) -> Batch:
        """For each start, these rows of its own split."""
        places = torch.from_numpy(rows + self.first_rows[:, None]).to(self.stack.device)
        return functional.embedding(places, self.inputs).mT, self.targets.take(places)[:, None]

    def backpropagate(self, batch: Batch) -> None:
        """Leave the gradient of each start's mean loss on `batch` in the stack."""
        inputs, targets = batch
        outputs = self.stack.forward(inputs, training=True)
        # For all three losses, the slope at the outputs is the prediction less the truth.
        if self.task == "regression":
            error = outputs.sub_(targets).mul_(2)
        elif outputs.shape[1] == 1:
            error = outputs.sigmoid_().sub_(targets)
        else:
            classes = torch.arange(outputs.shape[1], device=outputs.device)
            error = outputs.softmax(dim=1).sub_((targets == classes[:, None]).float())
        self.stack.backward(error.div_(targets.shape[2]))

    def evaluate(self, rows: Int[np.ndarray, "start row"]) -> Float[np.ndarray, " start"]:
        """The mean loss with no noise, dropout or penalty; infinite where it is not a number."""
        blocks = np.split(rows, range(ROWS_AT_ONCE, rows.shape[1], ROWS_AT_ONCE), axis=1)
        total = (
            torch.stack([self._losses(self.batch(block)).sum(dim=(1, 2)) for block in blocks])
            .double()
            .sum(dim=0)
        )
        return np.nan_to_num(total.numpy(force=True) / rows.shape[1], nan=np.inf, posinf=np.inf)

    def _losses(self, batch: Batch) -> Float[Tensor, "start 1 row"]:
        inputs, targets = batch
        outputs = self.stack.forward(inputs, training=False)
        if self.task == "regression":
            return (outputs - targets).square()
        if outputs.shape[1] == 1:
            return functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none")
        return -outputs.log_softmax(dim=1).gather(1, targets.long())
