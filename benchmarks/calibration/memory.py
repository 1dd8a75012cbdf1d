"""The speed and the latency of the L2 cache and of device memory, idle and busy."""

from typing import Any

import numpy as np

from benchmarks.calibration.clock import (
    FULL,
    SMS,
    UNROLLED,
    WARPS_PER_SM,
    Constants,
    cycles,
    zeros,
)
from cudalearn import cuda
from cudalearn.intrinsics import load4, store4

U32, U64 = np.uint32, np.uint64
READ, WRITE, ADD = range(3)
WORDS, LINE_WORDS, LINES_IN_L2 = 2**28, 32, 2**16
_FEW_SMS = 16


@cuda.jit
def read_twice(a: Any, half: int) -> None:
    i = 4 * cuda.grid(1) % half
    p, q, r, s = load4(a, i)
    t, u, v, w = load4(a, i + half)
    if p + q + r + s + t + u + v + w:
        a[0] = 1


@cuda.jit
def write_all(a: Any) -> None:
    store4(a, 4 * cuda.grid(1), (0, 0, 0, 0))


@cuda.jit
def copy_all(a: Any, out: Any) -> None:
    store4(out, 4 * cuda.grid(1), load4(a, 4 * cuda.grid(1)))


def _following(copies: bool) -> Any:
    """Each warp has one load in flight. The array holds zeros, which the compiler cannot know."""

    @cuda.jit
    def kernel(a: Any, out: Any, mask: U32, step: U32, iterations: int) -> None:
        i = U32(cuda.grid(1))
        for _ in range(iterations):
            for _ in range(UNROLLED):
                value = cuda.ldcg(a, i)
                if copies:
                    out[i] = value
                i = U32((value + i + step) & mask)
        out[cuda.threadIdx.x] = i >> 31

    return kernel


def _scattered(kind: int) -> Any:
    """Lanes of one group touch the same random line, each at its own offset."""

    @cuda.jit
    def kernel(a: Any, offsets: Any, groups: Any, lines: U32, iterations: int) -> None:
        offset, total = offsets[cuda.laneid], U32(0)
        seed = U32((cuda.grid(1) - cuda.laneid + groups[cuda.laneid]) * 2654435761)
        seed = U32(seed ^ (seed >> 13))
        for _ in range(iterations):
            for _ in range(UNROLLED):
                seed = U32(seed * U32(1664525) + U32(1013904223))
                i = U32(U32(U64(seed) * U64(lines) >> U64(32)) * U32(LINE_WORDS) + offset)
                if kind == READ:
                    total = U32(total + cuda.ldcg(a, i))
                elif kind == WRITE:
                    a[i] = 0
                else:
                    cuda.atomic.add(a, i, U32(iterations >> 30))
        if total:
            a[0] = total

    return kernel


@cuda.jit
def one_word_a_line(a: Any) -> None:
    total = U32(0)
    for k in range(4):
        total = U32(
            total + a[U32(((cuda.blockIdx.x * 4 + k) * 256 + cuda.threadIdx.x) * 32) & (WORDS - 1)]
        )
    if total:
        a[0] = total


def _per_line(kernel: Any, a: Any, sectors: int, lines: int, sms: int, words: int = 1) -> float:
    """Cycles of one SM for each line, of which `words` words in each of `sectors` are touched."""
    lane, group = np.arange(32), sectors * words
    offsets = lane % group // words * 8 + lane % words
    places = (cuda.to_device(x.astype(U32)) for x in (offsets, lane // group))
    iterations = 16 * group * (1 if lines > LINES_IN_L2 else 4)
    blocks, warps = (FULL[0], WARPS_PER_SM) if sms == SMS else (sms, 32)
    spent = cycles(
        kernel[blocks, FULL[1] if sms == SMS else 1024], a, *places, U32(lines), iterations
    )
    return spent / (iterations * UNROLLED * warps * 32 / group)


def _waits(kernel: Any, arrays: tuple[Any, Any], words: int, rate: float) -> list[float]:
    """The idle latency, and the `wait` for which a busy one is idle + wait * u / (1 - u).

    `rate` is the bytes that the GPU can load in a cycle, and u the share of that in use.
    """

    def latency(warps: int) -> tuple[float, float]:
        threads = SMS * warps * 32
        iterations = 2**27 // (threads * UNROLLED)
        launch, step = kernel[SMS * warps // 4, 128], U32(threads)
        each = cycles(launch, *arrays, U32(words - 1), step, iterations) / (iterations * UNROLLED)
        share = 4 * threads / each / rate
        return share / (1 - share), each

    loads, latencies = zip(*map(latency, (4, 8, 16, 24, 32, 48, 64)), strict=True)
    print("   ", np.round(loads, 2), np.round(latencies))
    wait, idle = np.polyfit(loads, latencies, 1)
    return [idle, wait]


def _capacity(a: Any, cached: float, uncached: float) -> float:
    """The size that, read again and again, comes at a speed halfway between the two."""
    sizes = np.arange(16, 72, 4) * 2**20
    paces = [cycles(read_twice[2**18, 256], a, int(size) // 8) / 2**31 for size in sizes]
    return float(np.interp((1 / cached + 1 / uncached) / 2, np.maximum.accumulate(paces), sizes))


def _neighbours(count: int) -> Any:
    """Each thread stores so many words in a row, so a warp's store touches as many lines."""

    @cuda.jit
    def kernel(a: Any) -> None:
        for k in range(count):
            a[U32(U32(count * cuda.grid(1)) % (LINES_IN_L2 * LINE_WORDS) + k)] = 0

    return kernel


def _merged_lines(a: Any) -> int:
    """The most that stores in a row may touch and still cost about as much as wide ones."""
    wide = cycles(write_all[WORDS // 1024, 256], a)
    spent = {k: cycles(_neighbours(k)[WORDS // k // 512, 512], a) for k in (2, 4, 8, 16)}
    print("   ", wide, spent)
    return max((k for k in spent if spent[k] < 2.5 * wide), default=1)


def constants() -> Constants:
    a, out = zeros(WORDS), zeros(WORDS // 2)
    reading = 4 * WORDS / cycles(read_twice[WORDS // 2048, 256], a, WORDS // 2)
    copying = 4 * WORDS / cycles(copy_all[WORDS // 2048, 256], a, out)
    cached = 2**31 / cycles(read_twice[2**18, 256], a, 2**20)
    yield "device memory's bytes, reading", reading
    yield "device memory's bytes, writing", 4 * WORDS / cycles(write_all[WORDS // 1024, 256], a)
    yield "device memory's bytes, copying", copying
    yield "bytes that L2 holds", _capacity(a, cached, reading)
    plain, arrays = _following(False), (a, out)
    yield "latency of L2", _waits(plain, arrays, 2**21, cached)
    yield "latency of device memory, reading", _waits(plain, arrays, WORDS, reading)
    yield (
        "latency of device memory, copying",
        _waits(_following(True), arrays, WORDS // 2, copying / 2),
    )
    kernels = dict(zip(("load", "store", "atomic"), map(_scattered, range(3)), strict=True))
    for name, kernel in kernels.items():
        for who, sms in (("every SM", SMS), ("few SMs", _FEW_SMS)):
            costs = [_per_line(kernel, a, k, LINES_IN_L2, sms) for k in (1, 2, 4)]
            yield f"{name} of 1, 2 and 4 sectors in L2, {who}", costs
    yield "lines of stores that an SM merges", _merged_lines(a)
    every = WORDS // LINE_WORDS
    yield (
        "line of device memory, in order",
        cycles(one_word_a_line[every // 256, 256], a) / (4 * every),
    )
    yield "line of device memory, at random", _per_line(kernels["load"], a, 1, every, SMS) / SMS
    yield "line of device memory, written", _per_line(kernels["store"], a, 1, every, SMS, 8) / SMS
