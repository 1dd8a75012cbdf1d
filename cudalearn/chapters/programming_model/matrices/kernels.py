from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def add_matrices_2d_2d(a: Array, b: Array, out: Array) -> None:
    """A 2-D grid of 2-D blocks: each block covers a tile."""
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_1d_1d(a: Array, b: Array, out: Array) -> None:
    """A 1-D grid of 1-D blocks: each thread walks down one column."""
    column = cuda.grid(1)
    if column < out.shape[1]:
        for row in range(out.shape[0]):
            out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_2d_1d(a: Array, b: Array, out: Array) -> None:
    """A 2-D grid of 1-D blocks: each block covers a piece of one row."""
    column, row = cuda.grid(1), cuda.blockIdx.y
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_swapped(a: Array, b: Array, out: Array) -> None:
    """Right but slow: x runs down the rows."""
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]
