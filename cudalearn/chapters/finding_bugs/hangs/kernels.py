import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def reverse_tiles_uneven(a: Array, out: Array) -> None:
    """Reverses each piece of 64 elements, in a grid-stride loop. Blocks have 64 threads."""
    tile = cuda.shared.array(64, np.float32)
    t = cuda.threadIdx.x
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        tile[t] = a[i]
        cuda.syncthreads()  # the tile is filled
        out[i] = tile[min(64, a.size - (i - t)) - 1 - t]
        cuda.syncthreads()  # the tile is free again


@cuda.jit(lineinfo=True)
def rotate_with_short_mask(a: Array) -> None:
    """One warp moves each of 32 elements down a place, and the first to the end."""
    tile = cuda.shared.array(32, np.int32)
    lane = cuda.threadIdx.x
    tile[lane] = a[lane]
    cuda.syncwarp(0xFFFFFFF)  # the tile is filled
    a[lane] = tile[(lane + 1) % 32]


@cuda.jit
def square_roots_endless(a: Array, out: Array) -> None:
    """Square roots of numbers from 1 up, by halving an interval that holds the root."""
    i = cuda.grid(1)
    if i < a.size:
        low, high = np.float32(0), a[i]
        while high - low > np.float32(1e-6):
            middle = (low + high) / np.float32(2)
            if middle * middle < a[i]:
                low = middle
            else:
                high = middle
        out[i] = high
