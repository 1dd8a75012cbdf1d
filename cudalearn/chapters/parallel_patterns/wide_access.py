"""Wide loads and stores that are safe at the edges of a C-contiguous matrix of any shape.

The matrix must start at a multiple of 16 bytes, as every allocation does, and `column` must be a
multiple of 4. Every row then starts at such an address only if the width is a multiple of 4 too.
"""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.intrinsics import load4, store4


@cuda.jit(device=True)
def load_four(a: Array, row: int, column: int, outside: Any) -> Any:
    """a[row, column : column + 4] in one load where that can be done, padded with `outside`."""
    i, j = np.uint32(row), np.uint32(column)
    rows, columns = a.shape
    if columns % 4 == 0 and i < rows and j < columns:
        return load4(a, (i, j))
    return (
        a[i, j] if i < rows and j < columns else outside,
        a[i, j + 1] if i < rows and j + 1 < columns else outside,
        a[i, j + 2] if i < rows and j + 2 < columns else outside,
        a[i, j + 3] if i < rows and j + 3 < columns else outside,
    )


@cuda.jit(device=True)
def store_four(out: Array, row: int, column: int, values: Any) -> None:
    """Sets whatever there is of out[row, column : column + 4], in one store if it can."""
    i, j = np.uint32(row), np.uint32(column)
    rows, columns = out.shape
    if columns % 4 == 0 and i < rows and j < columns:
        store4(out, (i, j), values)
    else:
        for k in range(4):
            if i < rows and j + k < columns:
                out[i, j + k] = values[k]
