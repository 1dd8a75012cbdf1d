"""Kernels on images and grids."""

import math
from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda


@cuda.jit
def rotate(image: Any, angle: F32, out: Any) -> None:
    x, y = cuda.grid(2)
    middle = F32(out.shape[0] // 2)
    dx, dy, c, s = F32(x) - middle, F32(y) - middle, math.cos(angle), math.sin(angle)
    column, row = int(middle + c * dx - s * dy), int(middle + s * dx + c * dy)
    is_inside = 0 <= row < image.shape[0] and 0 <= column < image.shape[1]
    out[y, x] = image[row, column] if is_inside else F32(0)


@cuda.jit
def enlarge(image: Any, out: Any) -> None:
    x, y = cuda.grid(2)
    column, row, right, down = x // 4, y // 4, F32(x % 4) / F32(4), F32(y % 4) / F32(4)
    upper = image[row, column] + right * (image[row, column + 1] - image[row, column])
    lower = image[row + 1, column] + right * (image[row + 1, column + 1] - image[row + 1, column])
    out[y, x] = upper + down * (lower - upper)


@cuda.jit
def erode(image: Any, reach: int, out: Any) -> None:
    x, y = cuda.grid(2)
    least = F32(1)
    for row in range(y, y + reach):
        for column in range(x, x + reach):
            least = min(least, image[row, column])
    out[y, x] = least


@cuda.jit
def wave_tiled(now: Any, before: Any, out: Any) -> None:
    tile, (x, y) = cuda.shared.array((18, 18), F32), (cuda.threadIdx.x, cuda.threadIdx.y)
    left, top = 16 * cuda.blockIdx.x, 16 * cuda.blockIdx.y
    for k in range(16 * y + x, 324, 256):
        tile[k // 18, k % 18] = now[top + k // 18, left + k % 18]
    cuda.syncthreads()
    around = tile[y, x + 1] + tile[y + 2, x + 1] + tile[y + 1, x] + tile[y + 1, x + 2]
    out[top + y, left + x] = tile[y + 1, x + 1] + F32(0.25) * around - before[top + y, left + x]


@cuda.jit
def red_squares(a: Any) -> None:
    half, y = cuda.grid(2)
    x, y = 2 * half + y % 2 + 1, y + 1
    a[y, x] = F32(0.25) * (a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1])


@cuda.jit
def gamma(pixels: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < out.size:
        out[i] = 255 * (pixels[i] / 255) ** 2.2


@cuda.jit
def sums_down(a: Any, out: Any) -> None:
    column, total = cuda.grid(1), F32(0)
    for row in range(a.shape[0]):
        total += a[row, column]
        out[row, column] = total


@cuda.jit
def march(out: Any) -> None:
    x, y = cuda.grid(2)
    dx, dy, depth = F32(x) / F32(2048) - F32(1), F32(y) / F32(2048) - F32(1), F32(0)
    for _ in range(64):
        across, down, ahead = dx * depth, dy * depth, depth - F32(3)
        gap = math.sqrt(across * across + down * down + ahead * ahead) - F32(1)
        if gap < F32(1e-3) or depth > F32(20):
            break
        depth += F32(0.6) * gap
    out[y, x] = depth


def launches() -> Launches:
    a, out, grid = random(4112, 4112), random(4096, 4096), (256, 256)
    yield "rotate a little", rotate, grid, (16, 16), (a, F32(0.1), out)
    yield "rotate a lot", rotate, (32, 2048), (128, 2), (a, F32(1.4), out)
    yield "enlarge", enlarge, grid, (16, 16), (a, out)
    for reach in (3, 9):
        yield f"erode by {reach}", erode, (128, 512), (32, 8), (a, reach, out)
    yield "wave, tiled", wave_tiled, grid, (16, 16), (a, random(4097, 4096), out)
    yield "red squares", red_squares, (64, 1024), (64, 8), (random(8194, 8194),)
    pixels = random(2**24, dtype=np.uint8), random(2**24, dtype=np.uint8)
    yield "gamma", gamma, 2**16, 256, pixels
    yield "sums down columns", sums_down, 256, 256, (random(512, 65536), random(513, 65536))
    yield "march", march, grid, (16, 16), (out,)
