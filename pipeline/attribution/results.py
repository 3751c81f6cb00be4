"""What the attribution methods return."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Attribution:
    """Shapley values. Each row's add up to its prediction minus `base_values`."""

    values: np.ndarray  # (rows, players, outputs)
    base_values: np.ndarray  # (outputs,): the mean prediction over the whole background
    standard_errors: np.ndarray  # like `values`; zeros if exact
    exact: bool
    method: str  # a sentence that says what was done
    interactions: np.ndarray | None = None  # (rows, players, players, outputs), in shap's convention


@dataclass(frozen=True)
class MethodResult:
    """Another method's attributions, judged against Shapley values. `None` where it does not apply."""

    name: str
    values: np.ndarray | None  # (rows, players, outputs); the note says if only the first rows are covered
    error: float | None  # summed absolute error over summed absolute value
    rank_agreement: float | None  # Spearman's correlation of the players' mean absolute values
    note: str
