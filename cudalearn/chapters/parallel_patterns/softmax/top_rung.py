"""The top rung of the softmax."""

import math

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.parallel_patterns.softmax.kernels import (
    LOWEST,
    max_for_all,
    softmax_online,
    sum_for_all,
)
from cudalearn.chapters.parallel_patterns.wide_access import load_four, store_four
from cudalearn.intrinsics import unroll


@cuda.jit(launch_bounds=1024)
def softmax_in_registers(a: Array, out: Array) -> None:
    """A block holds its whole row, 16 scores in each thread, so the row is read only once."""
    # Blocks must be whole warps, with a thread for every 16 columns. `softmax_rows` sees to that.
    held = cuda.local.array((4, 4), np.float32)
    row, t, threads = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
    top, total = LOWEST, np.float32(0)
    for i in unroll(range(4)):
        four = load_four(a, row, 4 * (t + i * threads), np.float32(-math.inf))
        held[i, 0], held[i, 1], held[i, 2], held[i, 3] = four
    for i in unroll(range(4)):
        top = max(top, held[i, 0], held[i, 1], held[i, 2], held[i, 3])
    top = max_for_all(top)
    for i in unroll(range(4)):
        for j in unroll(range(4)):
            held[i, j] = math.exp(held[i, j] - top)
            total += held[i, j]
    scale = np.float32(1) / sum_for_all(total)
    for i in unroll(range(4)):
        four = held[i, 0] * scale, held[i, 1] * scale, held[i, 2] * scale, held[i, 3] * scale
        store_four(out, row, 4 * (t + i * threads), four)


def softmax_rows(a: Array, out: Array) -> None:
    """Uses as few warps as can hold a row, and the online kernel if 32 warps cannot."""
    rows, columns = a.shape
    warps = (columns + 511) // 512
    if warps > 32:
        softmax_online[rows, 1024](a, out)
    elif a.size:
        softmax_in_registers[rows, 32 * warps](a, out)
