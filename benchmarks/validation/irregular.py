"""Kernels whose data decides what they do."""

from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda


@cuda.jit
def sparse_product(starts: Any, columns: Any, values: Any, v: Any, out: Any) -> None:
    row, total = cuda.grid(1), F32(0)
    for k in range(starts[row], starts[row + 1]):
        total += values[k] * v[columns[k]]
    out[row] = total


@cuda.jit
def scatter(a: Any, places: Any, out: Any) -> None:
    i = cuda.grid(1)
    out[places[i]] = a[i]


@cuda.jit
def embed(table: Any, words: Any, out: Any) -> None:
    word = words[cuda.blockIdx.x]
    for k in range(cuda.threadIdx.x, table.shape[1], cuda.blockDim.x):
        out[cuda.blockIdx.x, k] = table[word, k]


@cuda.jit
def bitonic_step(a: Any, out: Any, distance: int, length: int) -> None:
    i = cuda.grid(1)
    other = i ^ distance
    if other > i:
        if (a[i] > a[other]) == (i & length == 0):
            out[i], out[other] = a[other], a[i]
        else:
            out[i], out[other] = a[i], a[other]


@cuda.jit
def collatz(out: Any) -> None:
    n, steps = cuda.grid(1) + 1, 0
    while n != 1 and steps < 1000:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    out[cuda.grid(1)] = steps


@cuda.jit
def walk(following: Any, out: Any, hops: int) -> None:
    place = cuda.grid(1)
    for _ in range(hops):
        place = following[place]
    out[cuda.grid(1)] = place


@cuda.jit
def deposit(x: Any, y: Any, cells: Any) -> None:
    i, side = cuda.grid(1), F32(cells.shape[0] - 1)
    cuda.atomic.add(cells, (int(y[i] * side), int(x[i] * side)), F32(0.5))


@cuda.jit
def count_above(a: Any, limit: F32, count: Any) -> None:
    if a[cuda.grid(1)] > limit:
        cuda.atomic.add(count, 0, 1)


def _sparse(lengths: np.ndarray, reach: int) -> tuple[Any, ...]:
    rows, rng = len(lengths), np.random.default_rng(1)
    owners = np.repeat(np.arange(rows), lengths)
    columns = (owners + rng.integers(-reach, reach, len(owners))) % rows
    indices = (
        cuda.to_device(x.astype(np.int32)) for x in (np.append(0, lengths.cumsum()), columns)
    )
    return *indices, random(len(owners)), random(rows), random(rows)


def launches() -> Launches:
    rng, rows, n = np.random.default_rng(0), 2**20, 2**24
    yield "sparse, banded", sparse_product, rows // 256, 256, _sparse(np.full(rows, 16), 64)
    lengths = np.minimum(rng.zipf(1.8, rows), 2000)
    yield "sparse, uneven", sparse_product, rows // 256, 256, _sparse(lengths, rows // 2)
    shuffled, a, out = cuda.to_device(rng.permutation(n).astype(np.int32)), random(n), random(n)
    yield "scatter", scatter, n // 256, 256, (a, shuffled, out)
    yield "walk", walk, 256, 128, (shuffled, out, 500)
    words = cuda.to_device(np.minimum(rng.zipf(1.2, 2**16), 50000).astype(np.int32) - 1)
    yield "embed", embed, 2**16, 128, (random(50000, 768), words, random(2**16, 768))
    for distance in (1, 4096):
        yield f"bitonic step of {distance}", bitonic_step, n // 1024, 1024, (a, out, distance, 8192)
    yield "collatz", collatz, 2**14, 256, (out,)
    for side in (16, 1024):
        arrays = a, random(n + 1), random(side, side)
        yield f"deposit on {side} by {side}", deposit, n // 256, 256, arrays
    count = cuda.to_device(np.zeros(1, np.int32))
    yield "count above", count_above, n // 256, 256, (a, F32(0.9), count)
