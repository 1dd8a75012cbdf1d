from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def add(a: Array, b: Array, out: Array) -> None:
    """One thread for each element."""
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < out.size:
        out[i] = a[i] + b[i]


def add_on_gpu(a: np.ndarray, b: np.ndarray) -> Any:
    """Allocate and copy in, launch, copy back."""
    device_a, device_b = cuda.to_device(a), cuda.to_device(b)
    device_out = cuda.device_array(a.size, a.dtype)
    threads = 256
    blocks = (a.size + threads - 1) // threads
    add[blocks, threads](device_a, device_b, device_out)
    return device_out.copy_to_host()


@cuda.jit
def who_am_i(table: Array) -> None:
    """Each thread fills in its own column of the table."""
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < table.shape[1]:
        table[0, i] = cuda.threadIdx.x
        table[1, i] = cuda.blockIdx.x
        table[2, i] = cuda.blockDim.x
        table[3, i] = cuda.gridDim.x
        table[4, i] = i
