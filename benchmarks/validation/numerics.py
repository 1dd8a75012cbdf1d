"""Kernels of numerical methods and machine learning."""

import math
from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda


@cuda.jit
def adam(weights: Any, slopes: Any, means: Any, squares: Any) -> None:
    for i in range(cuda.grid(1), weights.size, cuda.gridsize(1)):
        means[i] = F32(0.9) * means[i] + F32(0.1) * slopes[i]
        squares[i] = F32(0.99) * squares[i] + F32(0.01) * slopes[i] ** 2
        weights[i] -= F32(1e-6) * means[i] / (math.sqrt(squares[i]) + F32(1e-8))


@cuda.jit
def move(particles: Any, step: F32) -> None:
    i = cuda.grid(1)
    for axis in range(3):
        particles[i, axis] += step * particles[i, 3 + axis]


@cuda.jit
def horner(x: Any, coefficients: Any, out: Any) -> None:
    i, total = cuda.grid(1), 0.0
    for coefficient in coefficients:
        total = total * x[i] + coefficient
    out[i] = total


@cuda.jit
def small_products(a: Any, b: Any, out: Any) -> None:
    batch, row, column = cuda.blockIdx.x, cuda.threadIdx.y, cuda.threadIdx.x
    out[batch, row, column] = 0
    for k in range(a.shape[2]):
        out[batch, row, column] += a[batch, row, k] * b[batch, k, column]


@cuda.jit
def dot(a: Any, b: Any, out: Any) -> None:
    sums, t, total = cuda.shared.array(512, np.float64), cuda.threadIdx.x, 0.0
    i = cuda.grid(1)
    while i < a.size:
        total += a[i] * b[i]
        i += cuda.gridsize(1)
    sums[t] = total
    for half in (256, 128, 64, 32, 16, 8, 4, 2, 1):
        cuda.syncthreads()
        if t < half:
            sums[t] += sums[t + half]
    if t == 0:
        cuda.atomic.add(out, 0, sums[0])


@cuda.jit
def density(samples: Any, out: Any) -> None:
    i, total = cuda.grid(1), F32(0)
    place = F32(i) / F32(out.size)
    for j in range(samples.size):
        total += math.exp(F32(-50) * (place - samples[j]) ** 2)
    out[i] = total


@cuda.jit
def pendulums(angles: Any, out: Any, steps: int) -> None:
    angle, speed = angles[cuda.grid(1)], 0.0
    for _ in range(steps):
        speed -= 0.01 * math.sin(angle)
        angle += 0.01 * speed
    out[cuda.grid(1)] = angle


@cuda.jit
def correlate(signal: Any, taps: Any, out: Any) -> None:
    i, total = cuda.grid(1), F32(0)
    for k in range(taps.size):
        total += taps[k] * signal[i + k]
    out[i] = total


@cuda.jit
def great_circles(latitudes: Any, longitudes: Any, out: Any) -> None:
    j, i = cuda.grid(2)
    north = math.sin(F32(0.5) * (latitudes[i] - latitudes[j]))
    east = math.sin(F32(0.5) * (longitudes[i] - longitudes[j]))
    width = math.cos(latitudes[i]) * math.cos(latitudes[j])
    out[i, j] = math.asin(math.sqrt(north * north + width * east * east))


def launches() -> Launches:
    n = 2**24
    yield "adam", adam, 1024, 512, tuple(random(n + k) for k in range(4))
    yield "move particles", move, 2**15, 256, (random(2**23, 6), F32(1e-6))
    yield "horner", horner, 2**14, 256, (random(2**22), random(100), random(2**22))
    stacks = tuple(random(2**15 + k, 16, 16) for k in range(3))
    yield "small products", small_products, 2**15, (16, 16), stacks
    vectors = random(2 * n), random(2 * n + 1), random(1, dtype=np.float64)
    for blocks in (64, 4096):
        yield f"dot, {blocks} blocks", dot, blocks, 512, vectors
    yield "density", density, 512, 128, (random(20000), random(65536))
    angles = random(2**20, dtype=np.float64), random(2**20 + 1, dtype=np.float64)
    for blocks in (40, 8192):
        yield f"pendulums, {blocks} blocks", pendulums, blocks, 128, (*angles, 1000)
    yield "correlate", correlate, 2**14, 256, (random(2**22 + 128), random(128), random(2**22))
    places = random(4096), random(4097), random(4096, 4096)
    yield "great circles", great_circles, (128, 512), (32, 8), places
