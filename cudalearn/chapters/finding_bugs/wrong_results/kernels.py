import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def variances_one_pass(a: Array, out: Array) -> None:
    """The variance of each row, as the mean of the squares less the square of the mean."""
    row, count = cuda.grid(1), np.float32(a.shape[1])
    if row < out.size:
        total = squares = np.float32(0)
        for x in a[row]:
            total += x
            squares += x * x
        mean = total / count
        out[row] = squares / count - mean * mean


@cuda.jit
def variances(a: Array, out: Array) -> None:
    """The variance of each row. Subtracting the mean first keeps the squares small."""
    row, count = cuda.grid(1), np.float32(a.shape[1])
    if row < out.size:
        total = squares = np.float32(0)
        for x in a[row]:
            total += x
        mean = total / count
        for x in a[row]:
            squares += (x - mean) * (x - mean)
        out[row] = squares / count
