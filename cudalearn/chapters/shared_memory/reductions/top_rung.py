"""The top rung of the sum."""

from collections.abc import Callable

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory.reductions.kernels import block_sum
from cudalearn.intrinsics import load4, unroll


@cuda.jit
def sum_wide(a: Array, sums: Array) -> None:
    """Four wide loads a thread at a time, on any grid. `a` must start at a multiple of 16 bytes."""
    step, total = 4 * cuda.blockDim.x, np.float32(0)
    start = 4 * step * cuda.blockIdx.x + 4 * cuda.threadIdx.x
    for first in range(start, a.size, 16 * cuda.gridsize(1)):
        if first + 3 * step + 3 < a.size:  # one guard, so that the four loads go out together
            for k in unroll(range(4)):
                w, x, y, z = load4(a, first + k * step)
                total += (w + x) + (y + z)
        else:
            for i in range(first, a.size, step):
                for j in range(i, min(i + 4, a.size)):
                    total += a[j]
    total = block_sum(total)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = total


def plan_sum(size: int) -> Callable[[Array, Array], None]:
    """A function `total(a, out)` that leaves the sum in out[0]. It is fastest at this size."""
    blocks = max((size + 16383) // 16384, 1)
    sums = cuda.device_array(blocks, np.float32)

    def total(a: Array, out: Array) -> None:
        sum_wide[blocks, 1024](a, sums)
        sum_wide[1, 1024](sums, out)

    return total
