"""One way to meet its deadline."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def count_by_halving(values: Array, edges: Array, counts: Array) -> None:
    own_edges, own_counts = cuda.shared.array(256, np.float32), cuda.shared.array(256, np.int32)
    t = cuda.threadIdx.x
    own_edges[t] = edges[t] if t < edges.size else np.float32(np.inf)
    own_counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), values.size, cuda.gridsize(1)):
        value, below = values[i], 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            if own_edges[below + step - 1] <= value:
                below += step
        cuda.atomic.add(own_counts, below, 1)
    cuda.syncthreads()
    if t < counts.size:
        cuda.atomic.add(counts, t, own_counts[t])


def faster_bins(values: Array, edges: Array, counts: Array) -> None:
    count_by_halving[min((values.size + 255) // 256, 1024), 256](values, edges, counts)
