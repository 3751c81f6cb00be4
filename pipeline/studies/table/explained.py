"""What the attribution step finds."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from ...attribution.results import Attribution, MethodResult


@dataclass(frozen=True)
class Explained:
    rows: Int[np.ndarray, " row"]  # places in the table
    shapley: Attribution
    other_methods: list[MethodResult]
    importance: Float[np.ndarray, "split feature"]  # the mean absolute Shapley value

    @property
    def order(self) -> list[int]:
        """The features of split 0, most important first."""
        return np.argsort(-self.importance[0], kind="stable").tolist()

    @property
    def ranks(self) -> Int[np.ndarray, "split feature"]:
        """From 1. Features that tie, as ignored ones do, share the last of their places."""
        return np.stack([len(sizes) - np.searchsorted(np.sort(sizes), sizes) for sizes in self.importance])
