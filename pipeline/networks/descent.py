"""The training loop."""

from collections.abc import Iterable, Iterator

import numpy as np
from jaxtyping import Float

from .objective import Batch, Objective
from .optimizer import Optimizer, learning_rate


class Descent:
    def __init__(self, objective: Objective):
        self.objective, self.stack = objective, objective.stack
        self.optimizer = Optimizer(self.stack)
        self.only_batch = list(self._draw_batches()) if self.stack.starts[0].full_batch else None

    def run(self, epochs: int, l2: Float[np.ndarray, " start"]) -> Iterator[int]:
        """Go once through the learning-rate schedule, yielding after each epoch how many are done."""
        penalty = self.stack.parameters.new_tensor(l2)[:, None, None]
        for epoch in range(epochs):
            rate = learning_rate(self.stack.network, epoch, epochs)
            for batch in self.only_batch or self._draw_batches():
                self.objective.backpropagate(batch)
                self.optimizer.step(rate, penalty)
            yield epoch + 1

    def _draw_batches(self) -> Iterable[Batch]:
        rows = np.stack([start.draw_batches() for start in self.stack.starts], axis=1)  # [batch, start, row]
        return map(self.objective.batch, rows)
