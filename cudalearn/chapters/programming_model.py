"""Chapter 2: indices, guards, types, timing, matrices and the device's own figures."""

import math
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.backend.peaks import cores_per_sm, peak_bandwidth, peak_flops
from cudalearn.chapters import Array

__all__ = [
    "add",
    "add_grid_stride",
    "add_matrices_1d_1d",
    "add_matrices_2d_1d",
    "add_matrices_2d_2d",
    "add_matrices_swapped",
    "add_on_gpu",
    "cores_per_sm",
    "distances",
    "length",
    "logistic_float32",
    "logistic_float64",
    "make_multiply_adds",
    "peak_bandwidth",
    "peak_flops",
    "sines",
    "who_am_i",
]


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


@cuda.jit
def add_grid_stride(a: Array, b: Array, out: Array) -> None:
    """A grid of any size covers an array of any size."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[i] + b[i]


@cuda.jit(device=True)
def length(x: Any, y: Any) -> Any:
    """A device function: called by a thread, and returns a value to it."""
    return math.sqrt(x * x + y * y)


@cuda.jit
def distances(x: Array, y: Array, out: Array) -> None:
    """How far each point is from the first."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = length(x[i] - x[0], y[i] - y[0])


@cuda.jit
def logistic_float64(a: Array, out: Array) -> None:
    """Meant as float32, but the plain numbers make it float64."""
    i = cuda.grid(1)
    if i < out.size:
        x = a[i]
        for _ in range(50):
            x = 2.5 * x * (1 - x)
        out[i] = x


@cuda.jit
def logistic_float32(a: Array, out: Array) -> None:
    """The same, with every number made float32."""
    i = cuda.grid(1)
    if i < out.size:
        x = a[i]
        for _ in range(50):
            x = np.float32(2.5) * x * (np.float32(1) - x)
        out[i] = x


@cuda.jit
def sines(a: Array, out: Array) -> None:
    """math.sin of a float32 is computed in float32."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = math.sin(a[i])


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


@cuda.jit
def add_matrices_2d_2d(a: Array, b: Array, out: Array) -> None:
    """A 2-D grid of 2-D blocks: each block covers a tile."""
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_1d_1d(a: Array, b: Array, out: Array) -> None:
    """A 1-D grid of 1-D blocks: each thread walks down one column."""
    column = cuda.grid(1)
    if column < out.shape[1]:
        for row in range(out.shape[0]):
            out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_2d_1d(a: Array, b: Array, out: Array) -> None:
    """A 2-D grid of 1-D blocks: each block covers a piece of one row."""
    column, row = cuda.grid(1), cuda.blockIdx.y
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]


@cuda.jit
def add_matrices_swapped(a: Array, b: Array, out: Array) -> None:
    """Right but slow: x runs down the rows."""
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row, column] + b[row, column]
