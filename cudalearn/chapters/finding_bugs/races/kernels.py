import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.finding_bugs.addresses.kernels import pair_means
from cudalearn.intrinsics import ldg


@cuda.jit(lineinfo=True)
def running_totals_racy(a: Array) -> None:
    """Running totals in place, with a block for each row and a thread for each element."""
    tile = cuda.shared.array(1024, np.int32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    tile[t] = a[row, t]
    step = 1
    while step < cuda.blockDim.x:
        cuda.syncthreads()  # the last round's sums are written
        if t >= step:
            tile[t] += tile[t - step]
        step *= 2
    a[row, t] = tile[t]


@cuda.jit
def running_totals(a: Array) -> None:
    """Running totals in place. In each round all the threads read before any writes."""
    tile = cuda.shared.array(1024, np.int32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    tile[t] = a[row, t]
    step = 1
    while step < cuda.blockDim.x:
        cuda.syncthreads()  # the last round's sums are written
        below = tile[t - step] if t >= step else 0
        cuda.syncthreads()  # and every thread has read the one that it needs
        tile[t] += below
        step *= 2
    a[row, t] = tile[t]


@cuda.jit(lineinfo=True)
def count_positives_racy(a: Array, count: Array) -> None:
    """Adds the number of positive elements to `count[0]`."""
    i = cuda.grid(1)
    if i < a.size and a[i] > 0:
        count[0] += 1


def quarter_both_racy(a: Array, b: Array) -> list[np.ndarray]:
    """Halves each of two device arrays twice, in two streams. They are of one size."""
    half = cuda.device_array((a.size + 1) // 2, np.float32)
    quarters = [cuda.device_array((a.size + 3) // 4, np.float32) for _ in range(2)]
    streams, blocks = [cuda.stream(), cuda.stream()], (half.size + 127) // 128
    for whole, quarter, stream in zip((a, b), quarters, streams, strict=True):
        pair_means[blocks, 128, stream](whole, half)
        pair_means[blocks, 128, stream](half, quarter)
    return [quarter.copy_to_host() for quarter in quarters]


@cuda.jit(lineinfo=True)
def row_totals_stale(a: Array) -> None:
    """Running totals in place, with a thread for each row."""
    row = cuda.grid(1)
    if row < a.shape[0]:
        for k in range(1, a.shape[1]):
            a[row, k] += ldg(a, (row, k - 1))
