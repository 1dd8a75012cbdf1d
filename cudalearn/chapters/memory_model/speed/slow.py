"""Where the exercise starts."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def add_frame(frames: Array, k: int, out: Array) -> None:
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        so_far = out[row, column] if k > 0 else np.float32(0)
        out[row, column] = so_far + frames[k, row, column] / np.float32(frames.shape[0])


def faster_average(frames: Array, out: Array) -> None:
    count, rows, columns = frames.shape
    for k in range(count):
        add_frame[((rows + 31) // 32, (columns + 7) // 8), (32, 8)](frames, k, out)
