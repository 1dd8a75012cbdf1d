"""Where the exercise starts."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def clip(a: Array) -> None:
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] = min(max(a[i], np.float32(-1)), np.float32(1))


def faster_round_trip(a: np.ndarray, device: Array, out: np.ndarray) -> None:
    device.copy_to_device(a)
    clip[8, 256](device)
    device.copy_to_host(out)
