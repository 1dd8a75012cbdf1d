"""Where the exercise starts."""

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def count_by_walking(values: Array, edges: Array, counts: Array) -> None:
    i = cuda.grid(1)
    if i < values.size:
        below = 0
        while below < edges.size and edges[below] <= values[i]:
            below += 1
        cuda.atomic.add(counts, below, 1)


def faster_bins(values: Array, edges: Array, counts: Array) -> None:
    count_by_walking[(values.size + 255) // 256, 256](values, edges, counts)
