"""Kernels that mostly compute."""

import math
from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda


@cuda.jit
def pull(mine: Any, x: F32, y: F32, z: F32) -> F32:
    dx, dy, dz = x - mine[0], y - mine[1], z - mine[2]
    squared = dx * dx + dy * dy + dz * dz + F32(0.01)
    return dx / (squared * math.sqrt(squared))


@cuda.jit
def gravity(bodies: Any, out: Any) -> None:
    i, total = cuda.grid(1), F32(0)
    mine = bodies[i, 0], bodies[i, 1], bodies[i, 2]
    for j in range(bodies.shape[0]):
        total += pull(mine, bodies[j, 0], bodies[j, 1], bodies[j, 2])
    out[i] = total


@cuda.jit
def gravity_tiled(bodies: Any, out: Any) -> None:
    tile, i, t, total = cuda.shared.array((256, 4), F32), cuda.grid(1), cuda.threadIdx.x, F32(0)
    mine = bodies[i, 0], bodies[i, 1], bodies[i, 2]
    for start in range(0, bodies.shape[0], 256):
        for axis in range(3):
            tile[t, axis] = bodies[start + t, axis]
        cuda.syncthreads()
        for j in range(256):
            total += pull(mine, tile[j, 0], tile[j, 1], tile[j, 2])
        cuda.syncthreads()
    out[i] = total


def option_prices(real: Any) -> Any:
    @cuda.jit
    def option_prices(spot: Any, years: Any, out: Any) -> None:
        i, half = cuda.grid(1), real(0.5)
        price, time = spot[i] + half, years[i] + half
        spread = real(0.3) * math.sqrt(time)
        above = (math.log(price) + real(0.065) * time) / spread
        high, low = math.erf(above * real(0.7071)), math.erf((above - spread) * real(0.7071))
        out[i] = half * (price * (real(1) + high) - math.exp(real(-0.02) * time) * (real(1) + low))

    return option_prices


@cuda.jit
def gelu(a: Any, out: Any) -> None:
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        x = a[i]
        out[i] = 0.5 * x * (1 + math.tanh(0.7978845608 * (x + 0.044715 * x**3)))


@cuda.jit
def nearest_centre(points: Any, centres: Any, out: Any) -> None:
    i, best, place = cuda.grid(1), F32(1e30), 0
    for c in range(centres.shape[0]):
        distance = F32(0)
        for axis in range(centres.shape[1]):
            distance += (points[axis, i] - centres[c, axis]) ** 2
        if distance < best:
            best, place = distance, c
    out[i] = place


@cuda.jit
def fourier(a: Any, out: Any) -> None:
    k, total = cuda.grid(1), F32(0)
    for j in range(a.size):
        total += a[j] * math.cos(F32(6.2831853) * F32(j * k % a.size) / F32(a.size))
    out[k] = total


@cuda.jit
def xorshift(out: Any, rounds: int) -> None:
    x = np.uint32(cuda.grid(1) + 1)
    for _ in range(rounds):
        x = np.uint32(x ^ np.uint32(x << np.uint32(13)))
        x = np.uint32(x ^ (x >> np.uint32(17)))
        x = np.uint32(x ^ np.uint32(x << np.uint32(5)))
    out[cuda.grid(1)] = x & 255


@cuda.jit
def median_of_nine(a: Any, out: Any) -> None:
    window, i = cuda.local.array(9, F32), cuda.grid(1)
    for k in range(9):
        value, place = a[i + k], k
        while place > 0 and window[place - 1] > value:
            window[place] = window[place - 1]
            place -= 1
        window[place] = value
    out[i] = window[4]


def launches() -> Launches:
    for n in (8192, 65536):
        arrays = random(n, 3), random(n)
        yield f"gravity, {n} bodies", gravity, n // 256, 256, arrays
        yield f"gravity, {n} bodies, tiled", gravity_tiled, n // 256, 256, arrays
    n = 2**24
    for real in (np.float32, np.float64):
        arrays = tuple(random(n, dtype=real) for _ in range(3))
        yield f"option prices, {real.__name__}", option_prices(real), n // 256, 256, arrays
    yield "gelu", gelu, 2048, 256, (random(2 * n), random(2 * n))
    arrays = random(8, 2**21), random(32, 8), random(2**21)
    yield "nearest centre", nearest_centre, 2**14, 128, arrays
    yield "fourier", fourier, 256, 64, (random(16384), random(16384))
    yield "xorshift", xorshift, 2**13, 256, (random(2**21), 200)
    yield "median of nine", median_of_nine, n // 256, 256, (random(n + 8), random(n))
