"""Where the exercise starts."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def add_frames(frames: Array, out: Array) -> None:
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = 0
        for k in range(frames.shape[0]):
            out[row, column] += frames[k, row, column] / np.float32(frames.shape[0])


def faster_average(frames: Array, out: Array) -> None:
    rows, columns = out.shape
    add_frames[((rows + 31) // 32, (columns + 7) // 8), (32, 8)](frames, out)
