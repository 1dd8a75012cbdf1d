"""One way to meet its deadline."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def narrow(wide: Array, wide_count: int, out: Array, first: int, count: int) -> None:
    """Leaves `count` peaks of each row in `out`, from column `first` on."""
    i, row, peak = cuda.grid(1), cuda.blockIdx.y, np.float32(0)
    if i < count:
        for k in range(i, wide_count, count):
            peak = max(peak, abs(wide[row, k]))
        out[row, first + i] = peak


@cuda.jit
def finish(spare: Array, first: int, count: int, out: Array) -> None:
    row, peak = cuda.blockIdx.x, np.float32(0)
    for k in range(first, first + count):
        peak = max(peak, spare[row, k])
    out[row] = peak


def faster_peaks(signals: Array, spare: Array, out: Array) -> None:
    rows, length = signals.shape
    narrow[(16, rows), 256](signals, length, spare, 0, 4096)
    narrow[(1, rows), 64](spare, 4096, spare, 4096, 64)
    finish[rows, 1](spare, 4096, 64, out)
