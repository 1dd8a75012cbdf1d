"""out = a @ b for float32 matrices of any shape. The grid's x runs along the columns of `out`."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.intrinsics import unroll


@cuda.jit
def matmul_naive(a: Array, b: Array, out: Array) -> None:
    """Each thread walks along a row of `a` and down a column of `b`."""
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        total = np.float32(0)
        for from_a, from_b in zip(a[row], b[:, column]):
            total += from_a * from_b
        out[row, column] = total


@cuda.jit(device=True)
def element_or_zero(a: Array, row: int, column: int) -> Any:
    """Zeros beyond the edge add nothing to a product, so ragged tiles need no other care."""
    i, j = np.uint32(row), np.uint32(column)
    return a[i, j] if i < a.shape[0] and j < a.shape[1] else np.float32(0)


@cuda.jit
def matmul_tiled(a: Array, b: Array, out: Array) -> None:
    """Blocks are 16 by 16. Each element that is fetched into a tile serves 16 threads."""
    a_tile = cuda.shared.array((16, 16), np.float32)
    b_tile = cuda.shared.array((16, 16), np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    column, row = cuda.grid(2)
    total = np.float32(0)
    for start in range(0, a.shape[1], 16):
        a_tile[y, x] = element_or_zero(a, row, start + x)
        b_tile[y, x] = element_or_zero(b, start + y, column)
        cuda.syncthreads()  # until both tiles are filled
        for k in range(16):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()  # until everyone is done with them
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


@cuda.jit(device=True)
def add_outer_product(totals: Array, from_a: Any, from_b: Any, rows: int, columns: int) -> None:
    """totals += np.outer(from_a, from_b). Unrolled, every index is a constant."""
    for j in unroll(range(columns)):
        for i in unroll(range(rows)):
            totals[i, j] += from_a[i] * from_b[j]


@cuda.jit
def matmul_in_registers(a: Array, b: Array, out: Array) -> None:
    """Blocks are 16 by 16 and make 64 by 64 of `out`. Each thread keeps 4 by 4 totals."""
    a_tile = cuda.shared.array((64, 16), np.float32)
    b_tile = cuda.shared.array((16, 64), np.float32)
    totals = cuda.local.array((4, 4), np.float32)
    from_a, from_b = cuda.local.array(4, np.float32), cuda.local.array(4, np.float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = 64 * cuda.blockIdx.y, 64 * cuda.blockIdx.x
    for i in unroll(range(4)):
        for j in unroll(range(4)):
            totals[i, j] = 0
    for start in range(0, a.shape[1], 16):
        for i in unroll(range(4)):
            a_tile[y + 16 * i, x] = element_or_zero(a, top + y + 16 * i, start + x)
            b_tile[y, x + 16 * i] = element_or_zero(b, start + y, left + x + 16 * i)
        cuda.syncthreads()  # until both tiles are filled
        for k in unroll(range(16)):
            for i in unroll(range(4)):
                from_a[i], from_b[i] = a_tile[y + 16 * i, k], b_tile[k, x + 16 * i]
            add_outer_product(totals, from_a, from_b, 4, 4)
        cuda.syncthreads()  # until everyone is done with them
    for i in unroll(range(4)):
        for j in unroll(range(4)):
            row, column = top + y + 16 * i, left + x + 16 * j
            if row < out.shape[0] and column < out.shape[1]:
                out[row, column] = totals[i, j]
