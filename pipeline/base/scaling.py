"""Standardizing numbers, whatever their unit and origin."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Scale:
    """Kept in float64, outside the networks: their float32 would lose a large origin or a far unit."""

    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """The mean, and the standard deviation or else 1."""
        # Squares of tiny numbers would vanish. Dividing by a power of two changes no digit.
        unit = np.ldexp(1.0, np.frexp(np.abs(values).max())[1])
        return cls(float(values.mean(dtype=np.float64)), float((values / unit).std() * unit) or 1.0)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values.astype(np.float64) - self.centre) / self.spread

    def undo(self, standardized: np.ndarray) -> np.ndarray:
        return standardized.astype(np.float64) * self.spread + self.centre
