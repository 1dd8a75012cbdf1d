"""Lesson 3.6: two ways for Numba to make every block wait for every other."""

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit(device=True)
def fold_across_grid(data: Array, size: int) -> None:
    """Adds the back half of the first `size` elements onto the front half."""
    kept = (size + 1) // 2
    for i in range(cuda.grid(1), size - kept, cuda.gridsize(1)):
        data[i] += data[i + kept]


@cuda.jit
def fold_once(data: Array, size: int) -> None:
    """One round of the tree."""
    fold_across_grid(data, size)


def sum_by_relaunching(data: Array) -> None:
    """Leaves the sum in data[0]. Each launch starts only when the one before has finished."""
    size = data.size
    while size > 1:
        fold_once[(size // 2 + 255) // 256, 256](data, size)
        size = (size + 1) // 2


@cuda.jit
def sum_with_grid_barrier(data: Array) -> None:
    """Leaves the sum in data[0]. All the blocks must fit on the GPU at once."""
    grid, size = cuda.cg.this_grid(), data.size
    while size > 1:
        fold_across_grid(data, size)
        grid.sync()  # every block has finished this round
        size = (size + 1) // 2
