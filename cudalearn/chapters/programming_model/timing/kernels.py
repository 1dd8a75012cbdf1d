from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


def make_multiply_adds(count: int) -> Any:
    """A kernel that does `count` multiply-adds for each 8 bytes that it moves."""
    each = min(count, 64)  # the compiler writes a short loop out, so that looping costs nothing
    rounds = count // each

    @cuda.jit
    def multiply_adds(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            x = a[i]
            for _ in range(rounds):
                for _ in range(each):
                    x = x * np.float32(0.99) + np.float32(0.01)
            out[i] = x

    return multiply_adds
