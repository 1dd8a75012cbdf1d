import math
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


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
