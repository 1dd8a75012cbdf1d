from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.intrinsics import load4, store4

PARTICLE = np.dtype([(name, np.float32) for name in ("vx", "vy", "vz", "mass")], align=True)


@cuda.jit
def read_offset(a: Array, offset: int, out: Array) -> None:
    """Reads that start `offset` elements into the array."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i + offset]


@cuda.jit
def write_offset(a: Array, offset: int, out: Array) -> None:
    """Writes that start `offset` elements into the array."""
    i = cuda.grid(1)
    if i < a.size:
        out[i + offset] = a[i]


@cuda.jit
def read_strided(a: Array, stride: int, out: Array) -> None:
    """Neighbouring threads read elements that are `stride` apart."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i * stride]


def make_look_up(load: Any) -> Any:
    """`look_up`, reading the table with `ldg` or with a cache hint such as `cuda.ldcg`."""

    @cuda.jit
    def look_up_with_hint(table: Array, indices: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            out[i] = load(table, indices[i])

    return look_up_with_hint


@cuda.jit
def momentum_aos(particles: Array, out: Array) -> None:
    """Two fields from an array of structures."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = particles[i].mass * particles[i].vx


@cuda.jit
def momentum_soa(vx: Array, mass: Array, out: Array) -> None:
    """The same two, each from an array of its own."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = mass[i] * vx[i]


@cuda.jit
def energy_aos(particles: Array, out: Array) -> None:
    """Every field from an array of structures."""
    i = cuda.grid(1)
    if i < out.size:
        p = particles[i]
        x, y, z = p.vx, p.vy, p.vz
        out[i] = np.float32(0.5) * p.mass * (x * x + y * y + z * z)


@cuda.jit
def energy_soa(vx: Array, vy: Array, vz: Array, mass: Array, out: Array) -> None:
    """Every field, each from an array of its own."""
    i = cuda.grid(1)
    if i < out.size:
        x, y, z = vx[i], vy[i], vz[i]
        out[i] = np.float32(0.5) * mass[i] * (x * x + y * y + z * z)


@cuda.jit
def copy_plain(a: Array, out: Array) -> None:
    """One element for each thread."""
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i]


@cuda.jit
def copy_unrolled(a: Array, out: Array) -> None:
    """Four elements for each thread, a block apart, all asked for before any is stored."""
    step = cuda.blockDim.x
    i = 4 * cuda.blockIdx.x * step + cuda.threadIdx.x
    if i + 3 * step < out.size:
        values = a[i], a[i + step], a[i + 2 * step], a[i + 3 * step]
        out[i], out[i + step], out[i + 2 * step], out[i + 3 * step] = values
    else:
        for k in range(i, out.size, step):
            out[k] = a[k]


@cuda.jit
def copy_neighbours(a: Array, out: Array) -> None:
    """Four elements for each thread, side by side, in four loads and four stores."""
    i = 4 * cuda.grid(1)
    if i + 3 < out.size:
        values = a[i], a[i + 1], a[i + 2], a[i + 3]
        out[i], out[i + 1], out[i + 2], out[i + 3] = values
    else:
        for k in range(i, out.size):
            out[k] = a[k]


@cuda.jit
def copy_wide(a: Array, out: Array) -> None:
    """The same four in one load and one store. Both arrays must start at a multiple of 16 bytes."""
    i = 4 * cuda.grid(1)
    if i + 3 < out.size:
        store4(out, i, load4(a, i))
    else:
        for k in range(i, out.size):
            out[k] = a[k]


@cuda.jit
def add_wide(a: Array, b: Array, out: Array) -> None:
    """Four elements for each thread. All three arrays must start at a multiple of 16 bytes."""
    i = cuda.grid(1)
    if 4 * i + 3 < out.size:
        p, q = load4(a, 4 * i), load4(b, 4 * i)
        store4(out, 4 * i, (p[0] + q[0], p[1] + q[1], p[2] + q[2], p[3] + q[3]))
    else:
        for k in range(4 * i, out.size):
            out[k] = a[k] + b[k]
