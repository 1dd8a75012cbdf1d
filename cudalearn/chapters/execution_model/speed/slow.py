"""Where the exercise starts."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def peak_by_thread(signals: Array, out: Array) -> None:
    row, peak = cuda.grid(1), np.float32(0)
    if row < out.size:
        for k in range(signals.shape[1]):
            peak = max(peak, abs(signals[row, k]))
        out[row] = peak


def faster_peaks(signals: Array, spare: Array, out: Array) -> None:
    peak_by_thread[(out.size + 63) // 64, 64](signals, out)
