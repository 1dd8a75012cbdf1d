"""Ways to lay out a tile. Each block numbers its threads and passes the numbers through one.

The `square` kernels need blocks of 32 by 32 threads, and `out` has a matrix for each block.
"""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def square_by_rows(out: Array) -> None:
    """A warp writes a row of the tile and reads a row."""
    tile = cuda.shared.array((32, 32), np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[y, x]


@cuda.jit
def square_by_columns(out: Array) -> None:
    """A warp writes a column and reads a column."""
    tile = cuda.shared.array((32, 32), np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[x, y] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[x, y]


@cuda.jit
def square_turned(out: Array) -> None:
    """A warp writes a row and reads a column, which transposes the numbers."""
    tile = cuda.shared.array((32, 32), np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[x, y]


@cuda.jit
def square_padded(out: Array) -> None:
    """One spare column moves each row on by one bank."""
    tile = cuda.shared.array((32, 33), np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[x, y]


@cuda.jit
def square_swizzled(out: Array) -> None:
    """Element (row, column) is kept in column `column ^ row`."""
    tile = cuda.shared.array((32, 32), np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y, x ^ y] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[x, y ^ x]


@cuda.jit
def square_dynamic(out: Array, pitch: int) -> None:
    """Dynamic shared memory is flat. Rows start `pitch` words apart."""
    tile = cuda.shared.array(0, np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    tile[y * pitch + x] = 32 * y + x
    cuda.syncthreads()
    out[cuda.blockIdx.x, y, x] = tile[x * pitch + y]


def make_rectangle_turned(padding: int) -> Any:
    """A kernel for blocks that are 32 wide and 16 high. Its matrices are 16 wide and 32 high."""
    pitch = 32 + padding

    @cuda.jit
    def rectangle_turned(out: Array) -> None:
        tile = cuda.shared.array((16, pitch), np.int32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        number = 32 * y + x
        tile[y, x] = number
        cuda.syncthreads()
        row, column = number // 16, number % 16
        out[cuda.blockIdx.x, row, column] = tile[column, row]

    return rectangle_turned


@cuda.jit
def rectangle_dynamic(out: Array, pitch: int) -> None:
    """The same for blocks of any shape."""
    tile = cuda.shared.array(0, np.int32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    number = cuda.blockDim.x * y + x
    tile[y * pitch + x] = number
    cuda.syncthreads()
    row, column = number // cuda.blockDim.y, number % cuda.blockDim.y
    out[cuda.blockIdx.x, row, column] = tile[column * pitch + row]
