from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def busy(a: Array, amount: int) -> None:
    """Adds `amount` to each element the slow way: one at a time."""
    i = cuda.grid(1)
    if i < a.size:
        x = a[i]
        for _ in range(amount):
            x += np.float32(1)
        a[i] = x


@cuda.jit
def nap(a: Array, amount: int) -> None:
    """Adds `amount` to each element, after sleeping for about that many microseconds."""
    cuda.nanosleep(1000 * amount)
    i = cuda.grid(1)
    if i < a.size:
        a[i] += np.float32(amount)


def launch(kernel: Any, a: Array, amount: int, stream: Any = 0) -> None:
    """One thread for each element. The stream is the third thing in the brackets."""
    kernel[max(1, (a.size + 255) // 256), 256, stream](a, amount)
