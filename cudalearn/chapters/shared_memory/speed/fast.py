"""One way to meet its deadline."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def queue_in_a_tile(arrivals: Array, out: Array) -> None:
    tile = cuda.shared.array((128, 33), np.int32)
    x, y, first = cuda.threadIdx.x, cuda.threadIdx.y, 128 * cuda.blockIdx.x
    shops = min(out.shape[0] - first, 128)
    for row in range(y, shops, 4):
        tile[row, x] = arrivals[first + row, x]
    cuda.syncthreads()
    own, waiting = 32 * y + x, 0
    if own < shops:
        for hour in range(32):
            waiting = max(waiting + tile[own, hour], 0)
            tile[own, hour] = waiting
    cuda.syncthreads()
    for row in range(y, shops, 4):
        out[first + row, x] = tile[row, x]


def faster_queues(arrivals: Array, out: Array) -> None:
    queue_in_a_tile[(out.shape[0] + 127) // 128, (32, 4)](arrivals, out)
