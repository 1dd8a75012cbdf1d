"""Chapter 4: memory spaces, host memory, coalescing, the transpose and managed memory."""

import importlib
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.intrinsics import load4, store4
from cudalearn.sim.host.visible import HostArray

__all__ = [
    "PARTICLE",
    "RING",
    "WEIGHTS",
    "add_wide",
    "copy_by_columns",
    "copy_by_rows",
    "copy_neighbours",
    "copy_plain",
    "copy_unrolled",
    "copy_wide",
    "energy_aos",
    "energy_soa",
    "every_space",
    "look_up",
    "make_look_up",
    "momentum_aos",
    "momentum_soa",
    "prefetch",
    "read_offset",
    "read_strided",
    "ring_constant_index",
    "ring_variable_index",
    "transpose_by_columns",
    "transpose_by_rows",
    "transpose_diagonal",
    "transpose_unrolled",
    "write_offset",
]

WEIGHTS = np.array([0.25, 0.75], np.float32)
RING = 64
PARTICLE = np.dtype([(name, np.float32) for name in ("vx", "vy", "vz", "mass")], align=True)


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
def copy_by_rows(a: Array, out: Array) -> None:
    """A warp reads along a row and writes along a row."""
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        out[y, x] = a[y, x]


@cuda.jit
def copy_by_columns(a: Array, out: Array) -> None:
    """A warp reads down a column and writes down a column."""
    x, y = cuda.grid(2)
    if x < a.shape[0] and y < a.shape[1]:
        out[x, y] = a[x, y]


@cuda.jit
def transpose_by_rows(a: Array, out: Array) -> None:
    """A warp reads along a row, and so writes down a column."""
    x, y = cuda.grid(2)
    if y < a.shape[0] and x < a.shape[1]:
        out[x, y] = a[y, x]


@cuda.jit
def transpose_by_columns(a: Array, out: Array) -> None:
    """A warp reads down a column, and so writes along a row."""
    x, y = cuda.grid(2)
    if x < a.shape[0] and y < a.shape[1]:
        out[y, x] = a[x, y]


@cuda.jit
def transpose_unrolled(a: Array, out: Array) -> None:
    """By columns, with four loads under way at once. It needs a quarter of the blocks in x."""
    step, y = cuda.blockDim.x, cuda.grid(2)[1]
    x = 4 * cuda.blockIdx.x * step + cuda.threadIdx.x
    if y >= a.shape[1]:
        return
    if x + 3 * step < a.shape[0]:
        values = a[x, y], a[x + step, y], a[x + 2 * step, y], a[x + 3 * step, y]
        out[y, x], out[y, x + step], out[y, x + 2 * step], out[y, x + 3 * step] = values
    else:
        for k in range(x, a.shape[0], step):
            out[y, k] = a[k, y]


@cuda.jit
def transpose_diagonal(a: Array, out: Array) -> None:
    """By columns, but blocks that follow each other take tiles along a diagonal."""
    tile_y = np.uint32(cuda.blockIdx.x + cuda.blockIdx.y) % np.uint32(cuda.gridDim.y)
    x = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    y = np.int32(tile_y) * cuda.blockDim.y + cuda.threadIdx.y
    if x < a.shape[0] and y < a.shape[1]:
        out[y, x] = a[x, y]


def prefetch(array: Array, to_host: bool = False) -> None:
    """Starts to move a contiguous managed array's pages, in the default stream."""
    if isinstance(array, HostArray) and array.allocation and array.allocation.kind == "managed":
        return  # the simulator has one memory, so there is nowhere to move them
    if type(array).__name__ != "ManagedNDArray":
        raise TypeError("Only an array from cuda.managed_array can be prefetched.")
    device = cuda.get_current_device()
    if not device.CONCURRENT_MANAGED_ACCESS:
        return  # as on Windows, where pages do not move on demand either
    driver = importlib.import_module("cuda.bindings.driver")
    place, kinds = driver.CUmemLocation(), driver.CUmemLocationType
    place.type = kinds.CU_MEM_LOCATION_TYPE_HOST if to_host else kinds.CU_MEM_LOCATION_TYPE_DEVICE
    place.id = int(device.id)
    call = getattr(driver, "cuMemPrefetchAsync_v2", driver.cuMemPrefetchAsync)  # CUDA 12, or 13
    (status,) = call(array.ctypes.data, array.nbytes, place, 0, 0)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"The driver refused to prefetch: {status.name}.")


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
