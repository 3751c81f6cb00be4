"""What the attribution methods return."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..base.scaling import Scale


@dataclass(frozen=True)
class Attribution:
    """Shapley values. Each row's add up to its prediction minus `base_values`."""

    values: np.ndarray  # (rows, players, outputs)
    base_values: np.ndarray  # (outputs,): the mean prediction over the whole background
    standard_errors: np.ndarray  # like `values`; zeros if exact
    exact: bool
    method: str  # a sentence that says what was done
    interactions: np.ndarray | None = None  # (rows, players, players, outputs), in shap's convention

    def undone(self, scale: Scale) -> Self:
        """In the target's units, for a model of the standardized target."""
        return (
            self
            if scale == Scale()
            else replace(
                self,
                values=self.values * scale.spread,
                base_values=scale.undo(self.base_values),
                standard_errors=self.standard_errors * scale.spread,
                interactions=None if self.interactions is None else self.interactions * scale.spread,
            )
        )


@dataclass(frozen=True)
class MethodResult:
    """Another method's attributions, judged against Shapley values. `None` where it does not apply."""

    name: str
    rows: np.ndarray  # the places of the rows that it covers, among those explained
    values: np.ndarray | None  # (covered rows, players, outputs)
    error: float | None  # summed absolute error over summed absolute value
    rank_agreement: float | None  # Spearman's correlation of the players' mean absolute values
    note: str

    def undone(self, scale: Scale) -> Self:
        return self if self.values is None else replace(self, values=self.values * scale.spread)
