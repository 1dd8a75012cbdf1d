"""Where the exercise starts."""

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def queue_by_thread(arrivals: Array, out: Array) -> None:
    shop, waiting = cuda.grid(1), 0
    if shop < out.shape[0]:
        for hour in range(32):
            waiting = max(waiting + arrivals[shop, hour], 0)
            out[shop, hour] = waiting


def faster_queues(arrivals: Array, out: Array) -> None:
    queue_by_thread[(out.shape[0] + 127) // 128, 128](arrivals, out)
