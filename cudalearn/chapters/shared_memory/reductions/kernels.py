"""Sums of float32 values. Each block, of 256 threads unless it says otherwise, leaves one sum."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory.shuffles.kernels import warp_sum


@cuda.jit(device=True)
def fold(tile: Array, size: int) -> None:
    """Adds the upper half of a tile to the lower, until the sum is in tile[0]."""
    t, half = cuda.threadIdx.x, size // 2
    while half > 0:
        cuda.syncthreads()  # until the last round's sums are written
        if t < half:
            tile[t] += tile[t + half]
        half //= 2


@cuda.jit
def sum_in_global(a: Array, sums: Array, scratch: Array) -> None:
    """The tile is the block's own row of an array in global memory."""
    tile = scratch[cuda.blockIdx.x]
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = a[i] if i < a.size else np.float32(0)
    fold(tile, 256)
    if t == 0:
        sums[cuda.blockIdx.x] = tile[0]


@cuda.jit
def sum_in_shared(a: Array, sums: Array) -> None:
    """The tile is in shared memory."""
    tile = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = a[i] if i < a.size else np.float32(0)
    fold(tile, 256)
    if t == 0:
        sums[cuda.blockIdx.x] = tile[0]


@cuda.jit
def sum_neighbours_in_shared(a: Array, sums: Array) -> None:
    """Packed threads add neighbouring pairs, so the stride doubles in each round."""
    tile = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = a[i] if i < a.size else np.float32(0)
    gap = 1
    while gap < 256:
        cuda.syncthreads()  # until the last round's sums are written
        left = 2 * gap * t
        if left < 256:
            tile[left] += tile[left + gap]
        gap *= 2
    if t == 0:
        sums[cuda.blockIdx.x] = tile[0]


@cuda.jit(device=True)
def sum_of_eight(a: Array) -> Any:
    """This thread's share of a piece that is eight times as long as its block."""
    first = 8 * cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    total = np.float32(0)
    if first + 7 * cuda.blockDim.x < a.size:  # one guard, so that the eight loads go out together
        for k in range(8):
            total += a[first + k * cuda.blockDim.x]
    else:
        for i in range(first, a.size, cuda.blockDim.x):
            total += a[i]
    return total


@cuda.jit
def sum_unrolled(a: Array, sums: Array) -> None:
    """Each thread adds eight elements in a register before the folding starts."""
    tile = cuda.shared.array(256, np.float32)
    tile[cuda.threadIdx.x] = sum_of_eight(a)
    fold(tile, 256)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = tile[0]


@cuda.jit
def sum_dynamic(a: Array, sums: Array) -> None:
    """The same for a block of any power of two, given 4 bytes of shared memory a thread."""
    tile = cuda.shared.array(0, np.float32)
    tile[cuda.threadIdx.x] = sum_of_eight(a)
    fold(tile, cuda.blockDim.x)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = tile[0]


@cuda.jit(device=True)
def block_sum(value: Any) -> Any:
    """Gives thread 0 the sum over a block of whole warps. Put a barrier between two calls."""
    warp_sums = cuda.shared.array(32, np.float32)
    warp, lane = cuda.threadIdx.x // 32, cuda.laneid
    value = warp_sum(value)
    if lane == 0:
        warp_sums[warp] = value
    cuda.syncthreads()  # until every warp has left its sum
    if warp == 0:
        value = warp_sum(warp_sums[lane] if lane < cuda.blockDim.x // 32 else np.float32(0))
    return value


@cuda.jit
def sum_shuffled(a: Array, sums: Array) -> None:
    """Shuffles within each warp, and one barrier between the warps."""
    i = cuda.grid(1)
    total = block_sum(a[i] if i < a.size else np.float32(0))
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total


@cuda.jit
def sum_shuffled_unrolled(a: Array, sums: Array) -> None:
    """The same, with eight elements for each thread."""
    total = block_sum(sum_of_eight(a))
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total
