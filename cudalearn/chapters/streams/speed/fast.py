"""One way to meet its deadline."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams.speed.slow import clip


def faster_round_trip(a: np.ndarray, device: Array, out: np.ndarray) -> None:
    step = (a.size + 5) // 6
    for start in range(0, a.size, step):
        chunk, stream = device[start : start + step], cuda.stream()
        chunk.copy_to_device(a[start : start + step], stream=stream)
        clip[1024, 256, stream](chunk)
        chunk.copy_to_host(out[start : start + step], stream=stream)
    cuda.synchronize()
