"""Chapter 1: two ways to share out an array, and hello world."""

from cudalearn.backend import cuda
from cudalearn.chapters import Array

__all__ = ["hello", "square_by_block", "square_cyclic"]


@cuda.jit
def square_by_block(a: Array, out: Array) -> None:
    """Block partition: each worker takes one run of neighbouring elements."""
    worker, workers = cuda.grid(1), cuda.gridsize(1)
    share = (a.size + workers - 1) // workers
    for i in range(worker * share, min((worker + 1) * share, a.size)):
        x = a[i]
        out[i] = x * x


@cuda.jit
def square_cyclic(a: Array, out: Array) -> None:
    """Cyclic partition: the elements are dealt round like cards."""
    worker, workers = cuda.grid(1), cuda.gridsize(1)
    for i in range(worker, a.size, workers):
        x = a[i]
        out[i] = x * x


@cuda.jit
def hello() -> None:
    """Every thread says who it is."""
    print("Hello from thread", cuda.threadIdx.x, "of block", cuda.blockIdx.x)
