"""The engine's results as `shap.Explanation`, on which shap's own plots work."""

from collections.abc import Sequence

import numpy as np
import shap

from .results import Attribution


def as_explanation(
    result: Attribution,
    data: np.ndarray,
    feature_names: Sequence[str],
    output_names: Sequence[str] | None,
    *,
    interactions: bool = False,
) -> shap.Explanation:
    """A single output has no axis of its own."""
    values, errors = result.values, result.standard_errors
    if interactions and result.interactions is not None:
        values, errors = result.interactions, np.zeros_like(result.interactions)
    kept = 0 if len(result.base_values) == 1 else slice(None)
    explanation = shap.Explanation(
        values[..., kept],
        base_values=np.tile(result.base_values, (len(values), 1))[..., kept],
        data=data,
        feature_names=list(feature_names),
        output_names=output_names and list(output_names)[kept],
        error_std=errors[..., kept],
    )
    explanation.exact, explanation.method = result.exact, result.method
    return explanation
