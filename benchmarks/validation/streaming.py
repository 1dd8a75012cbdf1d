"""Kernels that mostly move memory."""

import math
from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda

FILTER = np.full((5, 5), 0.04, F32)


@cuda.jit
def triad(a: Any, b: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + 3.0 * b[i]


@cuda.jit
def grey(pixels: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = (77 * pixels[y, x, 0] + 150 * pixels[y, x, 1] + 29 * pixels[y, x, 2]) >> 8


@cuda.jit
def blur(image: Any, out: Any) -> None:
    weights = cuda.const.array_like(FILTER)
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        total = F32(0)
        for down in range(5):
            for across in range(5):
                total += weights[down, across] * image[y + down, x + across]
        out[y, x] = total


@cuda.jit
def heat(a: Any, out: Any) -> None:
    x, y, z = cuda.grid(3)
    n = a.shape[0] - 1
    if min(x, y, z) > 0 and max(x, y, z) < n:
        sides = a[z, y, x - 1] + a[z, y, x + 1] + a[z, y - 1, x] + a[z, y + 1, x]
        out[z, y, x] = F32(0.125) * (sides + a[z - 1, y, x] + a[z + 1, y, x] + a[z, y, x])


@cuda.jit
def life(cells: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    height, width = cells.shape
    near = 0
    for down in range(-1, 2):
        for across in range(-1, 2):
            near += cells[(y + down) % height, (x + across) % width] & 1
    out[y, x] = near == 3 or (near == 4 and cells[y, x] & 1 == 1)


@cuda.jit
def times_vector_by_thread(a: Any, v: Any, out: Any) -> None:
    row, total = cuda.grid(1), F32(0)
    for k in range(v.size):
        total += a[row, k] * v[k]
    out[row] = total


@cuda.jit
def times_vector_by_warp(a: Any, v: Any, out: Any) -> None:
    row, total = cuda.grid(1) // 32, F32(0)
    for k in range(cuda.laneid, v.size, 32):
        total += a[row, k] * v[k]
    for distance in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(0xFFFFFFFF, total, distance)
    if cuda.laneid == 0:
        out[row] = total


@cuda.jit
def column_means(a: Any, out: Any) -> None:
    column, total = cuda.grid(1), F32(0)
    for row in range(a.shape[0]):
        total += a[row, column]
    out[column] = total / a.shape[0]


@cuda.jit
def channels_last(a: Any, out: Any) -> None:
    i, (channels, _, width) = cuda.grid(1), a.shape
    channel, x, y = i % channels, i // channels % width, i // (channels * width)
    out[y, x, channel] = a[channel, y, x]


@cuda.jit
def layer_norm(a: Any, out: Any) -> None:
    sums, row, t = cuda.shared.array((2, 256), F32), cuda.blockIdx.x, cuda.threadIdx.x
    total = squares = F32(0)
    for k in range(t, a.shape[1], 256):
        total, squares = total + a[row, k], squares + a[row, k] * a[row, k]
    sums[0, t], sums[1, t] = total, squares
    half = 128
    while half:
        cuda.syncthreads()
        if t < half:
            sums[0, t] += sums[0, t + half]
            sums[1, t] += sums[1, t + half]
        half //= 2
    cuda.syncthreads()
    mean = sums[0, 0] / F32(a.shape[1])
    scale = F32(1) / math.sqrt(sums[1, 0] / F32(a.shape[1]) - mean * mean + F32(1e-5))
    for k in range(t, a.shape[1], 256):
        out[row, k] = (a[row, k] - mean) * scale


@cuda.jit
def pool(image: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    upper = max(image[2 * y, 2 * x], image[2 * y, 2 * x + 1])
    out[y, x] = max(upper, image[2 * y + 1, 2 * x], image[2 * y + 1, 2 * x + 1])


def launches() -> Launches:
    for power in (20, 25):
        n = 2**power
        arrays = (random(n, dtype=np.float64) for _ in range(3))
        yield f"triad, float64, 2^{power}", triad, n // 512, 512, tuple(arrays)
    pixels, flat = random(4096, 8192, 3, dtype=np.uint8), random(4096, 8192, dtype=np.uint8)
    yield "grey", grey, (512, 256), (16, 16), (pixels, flat)
    yield "life", life, (256, 512), (32, 8), (flat, random(4096, 8192, dtype=np.uint8))
    yield "blur", blur, (128, 512), (32, 8), (random(4100, 4100), random(4096, 4096))
    cubes = random(384, 384, 384), random(384, 384, 384)
    yield "heat, flat blocks", heat, (12, 48, 384), (32, 8, 1), cubes
    yield "heat, cubic blocks", heat, (48, 48, 48), (8, 8, 8), cubes
    a, v, out = random(16384, 4096), random(4096), random(16384)
    yield "matrix times vector, by thread", times_vector_by_thread, 128, 128, (a, v, out)
    yield "matrix times vector, by warp", times_vector_by_warp, 2048, 256, (a, v, out)
    yield "column means", column_means, 32, 128, (a, v)
    yield "layer norm", layer_norm, 16384, 256, (a, random(16384, 4096))
    yield "pool", pool, (64, 512), (32, 16), (a, random(8192, 2048))
    arrays = random(24, 1024, 1024), random(1024, 1024, 24)
    yield "channels last", channels_last, 24 * 4096, 256, arrays
