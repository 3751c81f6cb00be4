"""Attributions from a model's gradients. Each function returns (rows, columns, outputs)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .inputs import as_floats, call, evaluating
from .plans import chunks

SLOPES_PER_BATCH = 2**21


def gradient(model: nn.Module, rows: Any) -> np.ndarray:
    """Each output's derivative by each column."""
    with evaluating(model):
        return _jacobian(model, as_floats(rows, model, "rows")).numpy()


def gradient_times_input(model: nn.Module, rows: Any) -> np.ndarray:
    """A linear model's Shapley values, if the background's mean is zero."""
    return gradient(model, rows) * as_floats(rows, model, "rows").cpu().double().numpy()[:, :, None]


def integrated_gradients(model: nn.Module, rows: Any, baseline: Any, *, steps: int = 50) -> np.ndarray:
    """The gradient integrated along the straight line from one baseline row, by Gauss-Legendre quadrature."""
    nodes, weights = (torch.from_numpy(array) for array in np.polynomial.legendre.leggauss(steps))
    with evaluating(model):
        start = as_floats(baseline, model, "baseline")
        distances = as_floats(rows, model, "rows") - start
        fractions = ((nodes + 1) / 2).to(start)[:, None, None]
        means = []
        for part in chunks(len(distances), _rows_per_batch(model, start) // steps):
            slopes = _jacobian(model, (start + fractions * distances[part]).flatten(0, 1))
            means.append(torch.einsum("s,srco->rco", weights / 2, slopes.unflatten(0, (steps, -1))))
    return (torch.cat(means) * distances.cpu()[:, :, None]).numpy()


def _rows_per_batch(model: nn.Module, rows: Tensor) -> int:
    return min(4096, SLOPES_PER_BATCH // (rows.shape[1] * call(model, rows[:1].clone()).shape[1]))


@torch.enable_grad()
def _jacobian(model: nn.Module, rows: Tensor) -> Tensor:
    """Rows do not affect each other, so one backward pass serves a whole batch."""
    batches = []
    for part in chunks(len(rows), _rows_per_batch(model, rows)):
        inputs = rows[part].clone().requires_grad_()
        sums = call(model, inputs.clone()).sum(dim=0)  # the model may overwrite what it is given
        batches.append(
            torch.stack([torch.autograd.grad(total, inputs, retain_graph=True)[0] for total in sums], 2)
        )
    return torch.cat(batches).cpu().double()
