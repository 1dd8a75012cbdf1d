import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array

WEIGHTS = np.array([0.25, 0.75], np.float32)
RING = 64


@cuda.jit
def look_up(table: Array, indices: Array, out: Array) -> None:
    """The indices decide where in memory each thread reads."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = table[indices[i]]


@cuda.jit
def every_space(a: Array, out: Array) -> None:
    """Takes one value on a tour of the memory spaces. For blocks of up to 1,024 threads."""
    weights = cuda.const.array_like(WEIGHTS)
    ours = cuda.shared.array(1024, np.float32)
    mine = cuda.local.array(2, np.float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    if i < out.size:
        value = a[i]
        mine[t % 2] = value
        ours[t] = mine[t % 2]
        value = ours[t] * weights[1]
        out[i] = value


@cuda.jit
def ring_constant_index(a: Array, rounds: int, out: Array) -> None:
    """Each thread smooths a ring of its own. Once unrolled, every index is a constant."""
    i = cuda.grid(1)
    if i < out.size:
        ring = cuda.local.array(RING, np.float32)
        value = a[i]
        for k in range(RING):
            ring[k] = value * np.float32(k)
        for _ in range(rounds):
            for k in range(RING):
                ring[k] = (ring[k] + ring[(k + 1) % RING]) * np.float32(0.5)
        out[i] = ring[RING - 1]


@cuda.jit
def ring_variable_index(a: Array, rounds: int, step: int, out: Array) -> None:
    """The same, but which element is the neighbour is not known when compiling."""
    i = cuda.grid(1)
    if i < out.size:
        ring = cuda.local.array(RING, np.float32)
        value = a[i]
        for k in range(RING):
            ring[k] = value * np.float32(k)
        for _ in range(rounds):
            for k in range(RING):
                ring[k] = (ring[k] + ring[(k + step) % RING]) * np.float32(0.5)
        out[i] = ring[RING - 1]
