from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit(lineinfo=True)
def pair_means_overrunning(a: Array, out: Array) -> None:
    """The mean of each two neighbours. A last element with no partner is its own mean."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = (a[2 * i] + a[2 * i + 1]) / np.float32(2)


@cuda.jit
def pair_means(a: Array, out: Array) -> None:
    """The mean of each two neighbours. A last element with no partner is its own mean."""
    i = cuda.grid(1)
    if i < out.size:
        partner = min(2 * i + 1, a.size - 1)
        out[i] = (a[2 * i] + a[partner]) / np.float32(2)


def halve(kernel: Any, a: Array) -> np.ndarray:
    """Runs a kernel that makes one element from each two of the device array `a`."""
    out = cuda.device_array((a.size + 1) // 2, np.float32)
    kernel[(out.size + 127) // 128, 128](a, out)
    return out.copy_to_host()


@cuda.jit(lineinfo=True)
def unpack_samples(packet: Array, header: int, out: Array) -> None:
    """Copies out the float32 samples that follow a packet's first `header` bytes."""
    samples = packet[header:].view(np.float32)
    i = cuda.grid(1)
    if i < out.size:
        out[i] = samples[i]


@cuda.jit(lineinfo=True)
def add_products(matrix: Array, vector: Array, out: Array) -> None:
    """Adds `matrix @ vector` to `out`, with a thread for each row."""
    row = cuda.grid(1)
    if row < out.size:
        for k in range(vector.size):
            out[row] += matrix[row, k] * vector[k]


@cuda.jit(lineinfo=True)
def block_peaks_unfilled(a: Array, out: Array) -> None:
    """The largest element in each block of 64 threads."""
    tile = cuda.shared.array(64, np.float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    if i < a.size:
        tile[t] = a[i]
    cuda.syncthreads()  # the tile is filled
    if t == 0:
        peak = tile[0]
        for k in range(1, 64):
            peak = max(peak, tile[k])
        out[cuda.blockIdx.x] = peak
