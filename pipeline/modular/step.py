"""The gradient of the mean training loss: by the folded step where that fits, and otherwise by autograd."""

import math

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from ..base.compiled import load_from_cache, use_torchs_thread_count
from . import kernels
from .folding import Tables, can_fold, fold, quickest_form
from .loss import cross_entropy, stablemax_cross_entropy
from .pair_model import PairModel
from .settings import Loss
from .tiles import TiledProduct

# Pairs are visited in strips of this many values of b, whose table rows then stay in cache.
STRIP = 12


class TorchGradients:
    """By autograd, for any shape and any device."""

    def __init__(
        self,
        model: PairModel,
        tokens: Int[Tensor, "pair 3"],
        labels: Int[Tensor, " pair"],
        loss: Loss = "softmax",
    ) -> None:
        self.model, self.tokens, self.labels = model, tokens, labels
        self.weights = list(model.weights().values())
        self.loss = stablemax_cross_entropy if loss == "stablemax" else cross_entropy

    def __call__(self, batch: np.ndarray | None = None) -> tuple[Tensor, ...]:
        rows = slice(None) if batch is None else torch.from_numpy(batch).to(self.tokens.device)
        loss = self.loss(quickest_form(self.model)(self.tokens[rows]), self.labels[rows]).mean()
        return torch.autograd.grad(loss, self.weights)


class KernelGradients:
    """With the numba kernels, on the CPU.

    Each thread is a lane. The values of a and of b are cut into one band per lane, and in round r lane i
    takes the pairs from bands i and i + r: so lanes never share a table row, and sums keep a fixed order.
    """

    def __init__(
        self,
        model: PairModel,
        tokens: Int[Tensor, "pair 3"],
        labels: Int[Tensor, " pair"],
        loss: Loss = "softmax",
    ) -> None:
        self.model, self.weights, self.stablemax = model, list(model.weights().values()), loss == "stablemax"
        p, (a, b, _) = model.modulus, tokens.numpy().T
        lanes = max(1, min(use_torchs_thread_count(), math.isqrt(len(a) // kernels.BLOCK)))
        lane = a * lanes // p
        cell = (b * lanes // p - lane) % lanes * lanes + lane
        order = np.lexsort((b, a, b // STRIP, cell))
        self.rows = np.stack([a, b + p, labels.numpy()], axis=1)[order].astype(np.uint32)
        self.places, self.lanes = order.argsort(), lanes
        self.edges = np.searchsorted(cell[order], np.arange(lanes**2 + 1))

        scores, values, constant, W_L = tables = fold(model)
        self.sums = Tables(
            torch.empty(scores.shape),
            torch.empty(values.shape),
            torch.empty(lanes, *constant.shape),
            torch.empty(lanes, *W_L.T.shape),
        )
        widths = [(len(values), 2), constant.shape, constant.shape]
        scratch = [torch.zeros(lanes, kernels.BLOCK, *width) for width in widths]
        self.buffers = [buffer.numpy() for buffer in (*self.sums, *scratch)]
        load_from_cache(
            kernels.run_cells, self.rows, self.edges, self.stablemax, *self._inputs(tables), *self.buffers
        )

    def _inputs(self, tables: Tables) -> list[np.ndarray]:
        W_L_T = tables.W_L.detach().T[: self.model.modulus].contiguous()
        return [table.detach().numpy() for table in (*tables, W_L_T)]

    def __call__(self, batch: np.ndarray | None = None) -> tuple[Tensor, ...]:
        rows, edges = self.rows, self.edges
        if batch is not None:
            places = np.sort(self.places[batch])
            rows, edges = rows[places], np.searchsorted(places, edges)
        tables = fold(self.model, TiledProduct.apply)
        inputs = self._inputs(tables)
        for total in self.sums:
            total.zero_()
        for first in range(0, self.lanes**2, self.lanes):
            kernels.run_cells(
                rows, edges[first : first + self.lanes + 1], self.stablemax, *inputs, *self.buffers
            )
        gradients = self.sums._replace(constant=self.sums.constant.sum(0), W_L=self.sums.W_L.sum(0).T)
        learned = [(table, x) for table, x in zip(tables, gradients, strict=True) if table.requires_grad]
        return torch.autograd.grad([table for table, _ in learned], self.weights, [x for _, x in learned])


def gradients_for(
    model: PairModel, tokens: Int[Tensor, "pair 3"], labels: Int[Tensor, " pair"], loss: Loss = "softmax"
) -> KernelGradients | TorchGradients:
    """A function that gives the current gradient of each of `model.weights()`.

    It takes the places of a minibatch among the pairs, or nothing for them all.
    """
    form = KernelGradients if tokens.is_cpu and can_fold(model) else TorchGradients
    return form(model, tokens, labels, loss)
