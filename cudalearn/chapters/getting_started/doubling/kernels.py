from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def double(a: Array, out: Array) -> None:
    """Each thread doubles one element."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + a[i]


@cuda.jit
def double_unguarded(a: Array, out: Array) -> None:
    """Wrong whenever there are more threads than elements."""
    i = cuda.grid(1)
    out[i] = a[i] + a[i]
