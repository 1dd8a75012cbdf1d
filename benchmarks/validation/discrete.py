"""Kernels on integers, text and graphs."""

from typing import Any

import numpy as np

from benchmarks.validation.launches import F32, Launches, random
from cudalearn import cuda


@cuda.jit
def primes(out: Any) -> None:
    n, divisor = 2 * cuda.grid(1) + 3, 3
    while divisor * divisor <= n and n % divisor != 0:
        divisor += 2
    out[cuda.grid(1)] = divisor * divisor > n


@cuda.jit
def find_word(text: Any, word: Any, out: Any) -> None:
    i, matched = cuda.grid(1), 0
    while matched < word.size and text[i + matched] & 3 == word[matched] & 3:
        matched += 1
    out[i] = matched


@cuda.jit
def hash_rows(rows: Any, out: Any) -> None:
    i, state = cuda.grid(1), np.uint32(2166136261)
    for byte in rows[i]:
        state = np.uint32((state ^ byte) * np.uint32(16777619))
    out[i] = state >> 8


@cuda.jit
def push_ranks(sources: Any, targets: Any, ranks: Any, out: Any) -> None:
    edge = cuda.grid(1)
    cuda.atomic.add(out, targets[edge], F32(0.01) * ranks[sources[edge]])


@cuda.jit
def reverse_bits(a: Any, out: Any) -> None:
    i = cuda.grid(1)
    out[i] = a[cuda.brev(np.uint32(i)) >> 8]


@cuda.jit
def sort_blocks(a: Any, out: Any) -> None:
    keys, t = cuda.shared.array(256, F32), cuda.threadIdx.x
    keys[t], keys[t + 128] = a[256 * cuda.blockIdx.x + t], a[256 * cuda.blockIdx.x + t + 128]
    for turn in range(256):
        cuda.syncthreads()
        i = 2 * t + (turn & 1)
        if i < 255 and keys[i] > keys[i + 1]:
            keys[i], keys[i + 1] = keys[i + 1], keys[i]
    cuda.syncthreads()
    out[256 * cuda.blockIdx.x + t], out[256 * cuda.blockIdx.x + t + 128] = keys[t], keys[t + 128]


@cuda.jit
def totals_by_key(keys: Any, values: Any, out: Any) -> None:
    own, t = cuda.shared.array(64, F32), cuda.threadIdx.x
    if t < 64:
        own[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        cuda.atomic.add(own, keys[i] & 63, values[i])
    cuda.syncthreads()
    if t < 64:
        cuda.atomic.add(out, t, own[t])


@cuda.jit
def shortcut(lengths: Any, through: int, out: Any) -> None:
    j, i = cuda.grid(2)
    out[i, j] = min(lengths[i, j], lengths[i, through] + lengths[through, j])


def launches() -> Launches:
    n, rng = 2**24, np.random.default_rng(2)
    a, out, text = random(n), random(n + 1), random(n + 16, dtype=np.uint8)
    yield "primes", primes, 2**12, 256, (out,)
    yield "find a word", find_word, n // 256, 256, (text, random(12, dtype=np.uint8), out)
    yield "hash rows", hash_rows, 2**12, 256, (random(2**20, 64, dtype=np.uint8), out)
    sources = cuda.to_device(np.sort(rng.integers(0, 2**20, n, np.int32)))
    for name, targets in (
        ("even", rng.integers(0, 2**20, n)),
        ("uneven", rng.zipf(1.1, n) % 2**20),
    ):
        edges = sources, cuda.to_device(targets.astype(np.int32))
        yield f"push ranks, {name}", push_ranks, n // 256, 256, (*edges, a, out)
    yield "reverse bits", reverse_bits, n // 256, 256, (a, out)
    yield "sort blocks", sort_blocks, 2**13, 128, (a, out)
    yield "totals by key", totals_by_key, 528, 256, (random(n, dtype=np.uint8), a, random(64))
    yield "shortcut", shortcut, (256, 256), (32, 32), (random(8192, 8192), 77, random(8193, 8192))
