"""A matrix product that a numba kernel can run on a block of rows while they are in cache.

BLAS would do, but on processors that its release does not know it falls back to narrow vectors and half the
speed. LLVM compiles these tiles for whatever processor it finds.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from llvmlite import binding, ir
from numba import prange, types
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor
from torch.nn.functional import pad

from ..base.compiled import ParallelKernel, kernel

# A tile's sums must fit in the vector registers: 24 of AVX-512's 32, or 12 of AVX2's 16, or 24 of NEON's 32.
TILE_ROWS = 6
TILE_COLUMNS = 64 if binding.get_host_cpu_features().get("avx512f") else 16


def pad_columns(matrix: Tensor) -> Tensor:
    """With zeros, to whole tiles."""
    lacking = -matrix.shape[-1] % TILE_COLUMNS
    return pad(matrix, (0, lacking)) if lacking else matrix


@intrinsic
def _multiply_tile(_typing: Any, out: Any, left: Any, right: Any, top: Any, column: Any, add: Any) -> Any:
    """One tile of `out` from `left @ right`. Numba has no vector type, so this is emitted as LLVM IR."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
        out, left, right = (
            (kind, context.make_array(kind)(context, builder, value))
            for kind, value in zip(signature.args[:3], arguments[:3], strict=True)
        )
        top, column, add = arguments[3:]
        height, depth = cgutils.unpack_tuple(builder, left[1].shape)

        def address(array: Any, i: Any, j: Any, element: Any = vector) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, array[0], array[1], [i, j])
            return builder.bitcast(pointer, element.as_pointer())

        # Rows past the end repeat the last one, which then gets the same result more than once.
        last = builder.sub(height, height.type(1))
        rows = [builder.add(top, top.type(i)) for i in range(TILE_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        starts = [builder.load(address(out, row, column), align=4) for row in rows]
        sums = [cgutils.alloca_once_value(builder, builder.select(add, x, vector(None))) for x in starts]
        first_lane = ir.VectorType(ir.IntType(32), TILE_COLUMNS)(None)
        with cgutils.for_range(builder, depth) as loop:
            strip = builder.load(address(right, loop.index, column), align=4)
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(address(left, row, loop.index, ir.FloatType()))
                factors = builder.insert_element(vector(None), factor, ir.IntType(32)(0))
                factors = builder.shuffle_vector(factors, factors, first_lane)
                product = builder.fmul(factors, strip, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), address(out, row, column), align=4)

    return types.void(out, left, right, types.intp, types.intp, types.boolean), emit


@kernel()
def multiply(out: np.ndarray, left: np.ndarray, right: np.ndarray, add: bool) -> None:
    """`out = left @ right`, or `+=` if `add`, in float32.

    The rows of `out` and `right` are contiguous and whole tiles wide; `left` may have any strides.
    """
    for column in range(0, right.shape[1], TILE_COLUMNS):
        for top in range(0, left.shape[0], TILE_ROWS):
            _multiply_tile(out, left, right, top, column, add)  # type: ignore[call-arg]


@ParallelKernel
def _multiply_stacks(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    strips = right.shape[2] // TILE_COLUMNS
    for job in prange(len(out) * strips):
        matrix, first = np.intp(job) // strips, np.intp(job) % strips * TILE_COLUMNS
        strip = slice(first, first + TILE_COLUMNS)
        multiply(out[matrix, :, strip], left[matrix], right[matrix, :, strip], False)


@cache
def _compiled(variant: str) -> Callable[..., None]:
    """One version for all strides, as each takes a second to compile."""
    return getattr(_multiply_stacks, variant).compile("void(f4[:, :, :], f4[:, :, :], f4[:, :, :])")


def _product(left: Tensor, right: Tensor) -> Tensor:
    width = right.shape[-1]
    right = pad_columns(right).contiguous()
    out = right.new_empty(*left.shape[:-1], right.shape[-1])
    stacks = (x.numpy() if x.ndim == 3 else x.numpy()[None] for x in (out, left, right))
    _compiled(_multiply_stacks.variant)(*stacks)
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
