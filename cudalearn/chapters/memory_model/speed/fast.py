"""One way to meet its deadline."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def average_frames(frames: Array, out: Array) -> None:
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        total = np.float32(0)
        for k in range(frames.shape[0]):
            total += frames[k, row, column]
        out[row, column] = total / np.float32(frames.shape[0])


def faster_average(frames: Array, out: Array) -> None:
    rows, columns = out.shape
    average_frames[((columns + 31) // 32, (rows + 7) // 8), (32, 8)](frames, out)
