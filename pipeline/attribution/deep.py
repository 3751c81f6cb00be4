"""`shap.DeepExplainer`, kept away from the caller's model."""

import copy
import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

from ..errors import GlassnetError
from .inputs import as_floats, call

# How far the values' sum may be from the prediction, as a share of the outputs' size.
ADDITIVITY_TOLERANCE = 1e-3


class NotApplicableError(GlassnetError):
    """DeepExplainer has no rule for some part of the model."""


@torch.enable_grad()
def deep_values(model: nn.Module, rows: Any, background: Any) -> np.ndarray:
    """DeepExplainer's values against the whole background, (rows, columns, outputs)."""
    import shap

    rows, background = as_floats(rows, model, "rows"), as_floats(background, model, "background")
    # DeepExplainer leaves hooks and attributes behind.
    model = copy.deepcopy(model).eval()
    with warnings.catch_warnings():
        # It treats a layer that it does not know as linear, and only warns.
        warnings.filterwarnings("error", message="unrecognized nn.Module")
        try:
            values = shap.DeepExplainer(model, background).shap_values(rows, check_additivity=False)
        except UserWarning as warning:
            layer = str(warning).rpartition(" ")[2]
            raise NotApplicableError(f"DeepExplainer has no rule for {layer} layers") from warning
        except (RuntimeError, IndexError) as error:
            raise NotApplicableError(f"DeepExplainer fails on this model: {error}") from error

    values = np.reshape(values, (*rows.shape, -1))
    with torch.no_grad():
        outputs, usual = (call(model, table).cpu().numpy() for table in (rows, background))
    gap = np.abs(values.sum(axis=1) + usual.mean(axis=0) - outputs).max()
    if gap > ADDITIVITY_TOLERANCE * max(np.abs(outputs).max(), np.abs(usual).max()):
        raise NotApplicableError("DeepExplainer's values do not add up to this model's predictions")
    return values
