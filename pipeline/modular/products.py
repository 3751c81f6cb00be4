"""The tiled matrix product as a differentiable operation, for folding the weights on the CPU."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor

from ..compiled import kernel
from .tiles import TILE_COLUMNS, multiply, pad_columns


@kernel(parallel=True)
def _multiply_stacks(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    strips = right.shape[2] // TILE_COLUMNS
    for job in prange(len(out) * strips):
        matrix, first = np.intp(job) // strips, np.intp(job) % strips * TILE_COLUMNS
        strip = slice(first, first + TILE_COLUMNS)
        multiply(out[matrix, :, strip], left[matrix], right[matrix, :, strip], False)


@cache
def _compiled() -> Callable[..., None]:
    """One version for all strides, as each takes a second to compile."""
    dispatcher: Any = _multiply_stacks
    return dispatcher.compile("void(f4[:, :, :], f4[:, :, :], f4[:, :, :])")


def _product(left: Tensor, right: Tensor) -> Tensor:
    width = right.shape[-1]
    right = pad_columns(right).contiguous()
    out = right.new_empty(*left.shape[:-1], right.shape[-1])
    _compiled()(*(x.numpy() if x.ndim == 3 else x.numpy()[None] for x in (out, left, right)))
    return out[..., :width]


class TiledProduct(torch.autograd.Function):
    """`left @ right`, for two matrices or two equal stacks of them."""

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return _product(left, right)

    @staticmethod
    def backward(context: Any, d_out: Tensor) -> tuple[Tensor, Tensor]:
        left, right = context.saved_tensors
        return _product(d_out, right.mT), _product(left.mT, d_out)
