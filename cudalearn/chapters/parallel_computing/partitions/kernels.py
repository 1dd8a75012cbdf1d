from cudalearn.backend import cuda
from cudalearn.chapters import Array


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
