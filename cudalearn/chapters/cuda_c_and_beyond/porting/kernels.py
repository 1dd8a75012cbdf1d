"""Numba twins of the chapter's CUDA C that no earlier chapter has."""

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def arithmetic(minus_seven: int, big: int, x: float, a: Array, out: Array) -> None:
    """What a line-by-line port of arithmetic.cu computes."""
    rest = a[2:]
    out[0] = minus_seven // 2
    out[1] = minus_seven % 2
    out[2] = big + big
    out[3] = minus_seven < big
    out[4] = rest[-1]
    out[5] = x + 1 - x
    out[6] = x + 0.5 - x
    out[7] = x + np.float32(0.5) - x


@cuda.jit
def add_unsigned(a: Array, b: Array, out: Array) -> None:
    """An index of 32 bits that cannot be negative, for a grid of up to 2**32 threads."""
    i = np.uint32(cuda.grid(1))
    if i < out.size:
        out[i] = a[i] + b[i]
