"""Declaring shared memory, its banks, and what orders the threads that share it."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def reverse_blocks(a: Array, out: Array) -> None:
    """Each block, of up to 256 threads, reverses its own piece by way of a tile."""
    tile = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    count = min(cuda.blockDim.x, a.size - (i - t))  # the last piece may be short
    if t < count:
        tile[t] = a[i]
    cuda.syncthreads()  # until the whole tile is written
    if t < count:
        out[i] = tile[count - 1 - t]


@cuda.jit
def reverse_blocks_unsynchronised(a: Array, out: Array) -> None:
    """Wrong: a thread may read its partner's element before it is there."""
    tile = cuda.shared.array(256, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    count = min(cuda.blockDim.x, a.size - (i - t))
    if t < count:
        tile[t] = a[i]
        out[i] = tile[count - 1 - t]


@cuda.jit
def reverse_blocks_dynamic(a: Array, out: Array) -> None:
    """The launch gives the tile its size: 4 bytes for each thread of a block."""
    tile = cuda.shared.array(0, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    count = min(cuda.blockDim.x, a.size - (i - t))
    if t < count:
        tile[t] = a[i]
    cuda.syncthreads()  # until the whole tile is written
    if t < count:
        out[i] = tile[count - 1 - t]


@cuda.jit
def read_with_stride(stride: int, out: Array) -> None:
    """Neighbouring lanes read words that are `stride` apart, 64 times so that it can be timed."""
    tile = cuda.shared.array(1088, np.float32)
    for word in range(cuda.threadIdx.x, tile.size, cuda.blockDim.x):
        tile[word] = word
    cuda.syncthreads()  # until the whole tile is written
    first = (cuda.laneid * stride) & 1023  # stay inside the tile
    total = np.float32(0)
    for k in range(64):
        total += tile[first + k]
    i = cuda.grid(1)
    if i < out.size:
        out[i] = total


@cuda.jit
def last_block_adds(posted: Array, tickets: Array, out: Array) -> None:
    """Each block posts a number, and whichever block is last adds them all up."""
    if cuda.threadIdx.x == 0:
        posted[cuda.blockIdx.x] = cuda.blockIdx.x + 1
        cuda.threadfence()  # whoever sees my ticket taken also sees my number
        if cuda.atomic.add(tickets, 0, 1) == cuda.gridDim.x - 1:
            cuda.threadfence()  # read the numbers only after the ticket
            total = 0
            for block in range(cuda.gridDim.x):
                total += posted[block]
            out[0] = total


@cuda.jit
def last_block_adds_unfenced(posted: Array, tickets: Array, out: Array) -> None:
    """Wrong: a block's ticket may be seen before its number."""
    if cuda.threadIdx.x == 0:
        posted[cuda.blockIdx.x] = cuda.blockIdx.x + 1
        if cuda.atomic.add(tickets, 0, 1) == cuda.gridDim.x - 1:
            total = 0
            for block in range(cuda.gridDim.x):
                total += posted[block]
            out[0] = total
