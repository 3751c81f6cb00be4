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

ROWS_AT_ONCE = 1024

Batch = tuple[Float[Tensor, "start column row"], Float[Tensor, "start row"]]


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
        return functional.embedding(places, self.inputs).mT, self.targets.take(places)

    def losses(self, batch: Batch, *, training: bool) -> Float[Tensor, " start"]:
        inputs, targets = batch
        outputs = self.stack(inputs, training=training)
        if outputs.shape[1] > 1:
            return functional.cross_entropy(outputs, targets.long(), reduction="none").mean(dim=1)
        loss = (
            functional.mse_loss if self.task == "regression" else functional.binary_cross_entropy_with_logits
        )
        return loss(outputs.squeeze(1), targets, reduction="none").mean(dim=1)

    @torch.no_grad()
    def evaluate(self, rows: Int[np.ndarray, "start row"]) -> Float[np.ndarray, " start"]:
        """The loss with no noise, dropout or penalty; infinite where it is not a number."""
        blocks = np.split(rows, range(ROWS_AT_ONCE, rows.shape[1], ROWS_AT_ONCE), axis=1)
        parts = [self.losses(self.batch(block), training=False) * block.shape[1] for block in blocks]
        losses = torch.stack(parts).sum(dim=0).double() / rows.shape[1]
        return losses.nan_to_num(nan=np.inf, posinf=np.inf).numpy(force=True)
