"""A nine-point stencil, whose `out` is 8 shorter than `a`, and two homes for a small table."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.intrinsics import ldg

WEIGHTS = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3], np.float32) / 840
"""The slope at the middle of nine points that are one unit apart."""
TABLE = np.arange(64, dtype=np.float32)


@cuda.jit
def stencil_direct(a: Array, out: Array) -> None:
    """Each thread reads its nine elements from global memory."""
    weights = cuda.const.array_like(WEIGHTS)
    i = cuda.grid(1)
    if i < out.size:
        total = np.float32(0)
        for k in range(9):
            total += weights[k] * a[i + k]
        out[i] = total


@cuda.jit(device=True)
def load_with_halo(a: Array, tile: Array) -> None:
    """Copies in the block's own elements and the 8 after them. Blocks have 8 to 256 threads."""
    t, i, size = cuda.threadIdx.x, cuda.grid(1), cuda.blockDim.x
    if i < a.size:
        tile[t] = a[i]
    if t < 8 and i + size < a.size:
        tile[t + size] = a[i + size]
    cuda.syncthreads()  # until the tile and its halo are written


@cuda.jit
def stencil_tiled(a: Array, out: Array) -> None:
    """Each thread reads its nine elements from a tile."""
    weights = cuda.const.array_like(WEIGHTS)
    tile = cuda.shared.array(264, np.float32)
    load_with_halo(a, tile)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if i < out.size:
        total = np.float32(0)
        for k in range(9):
            total += weights[k] * tile[t + k]
        out[i] = total


@cuda.jit
def stencil_read_only(a: Array, out: Array, weights: Array) -> None:
    """The weights are an argument, read through the read-only cache."""
    tile = cuda.shared.array(264, np.float32)
    load_with_halo(a, tile)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    if i < out.size:
        total = np.float32(0)
        for k in range(9):
            total += ldg(weights, k) * tile[t + k]
        out[i] = total


@cuda.jit
def look_up_constant(places: int, out: Array) -> None:
    """A warp reads `places` different entries of a table in constant memory, 32 times."""
    table = cuda.const.array_like(TABLE)
    first = np.uint32(cuda.laneid % places)  # unsigned, to spare each read a test of its sign
    total = np.float32(0)
    for k in range(32):
        total += table[first + k]
    i = cuda.grid(1)
    if i < out.size:
        out[i] = total


@cuda.jit
def look_up_read_only(places: int, out: Array, table: Array) -> None:
    """The same, through the read-only cache."""
    first = np.uint32(cuda.laneid % places)  # unsigned, to spare each read a test of its sign
    total = np.float32(0)
    for k in range(32):
        total += ldg(table, first + k)
    i = cuda.grid(1)
    if i < out.size:
        out[i] = total
