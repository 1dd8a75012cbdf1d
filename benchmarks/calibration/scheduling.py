"""What it costs to start a kernel and its blocks, and for threads to wait for each other."""

import statistics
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
from cudalearn.sim.gpus import H100, SHARED_BYTES_PER_BLOCK

U32 = np.uint32


@cuda.jit
def nothing() -> None:
    pass


@cuda.jit
def follow(a: Any, iterations: int) -> None:
    i = U32(0)
    for _ in range(iterations):
        for _ in range(UNROLLED):
            i = a[i]
    if i:
        a[0] = i


@cuda.jit
def brief_wait(a: Any, factor: np.float32) -> None:
    x = np.float32(cuda.threadIdx.x)
    for _ in range(128):
        x = x * factor + factor
    if x == 77:
        a[0] = 1


@cuda.jit
def multiply_add(a: Any, factor: Any, iterations: int) -> None:
    x = factor
    for _ in range(iterations):
        for _ in range(8 * UNROLLED):
            x = x * factor + factor
    a[0] = x


@cuda.jit
def follow_shared(a: Any, iterations: int) -> None:
    places, i = cuda.shared.array(32, U32), U32(cuda.threadIdx.x)
    places[i] = i
    cuda.syncwarp()
    for _ in range(iterations):
        for _ in range(UNROLLED):
            i = places[i]
    a[0] = i


@cuda.jit
def follow_lanes(a: Any, iterations: int) -> None:
    i = np.int32(cuda.threadIdx.x)
    for _ in range(iterations):
        for _ in range(UNROLLED):
            i = np.int32(cuda.shfl_down_sync(0xFFFFFFFF, i, 1) + 1)
    a[cuda.threadIdx.x] = i


@cuda.jit
def count_down(a: Any, count: U32) -> None:
    """Three dependent instructions and a branch, which the compiler cannot unroll."""
    i, total = U32(count + a[cuda.threadIdx.x]), U32(0)
    while i:
        i, total = U32(U32(i - U32(1)) & count), U32(total ^ i)
    a[32 + cuda.threadIdx.x] = total


@cuda.jit
def barriers(iterations: int) -> None:
    for _ in range(iterations):
        for _ in range(UNROLLED):
            cuda.syncthreads()


@cuda.jit
def grid_barriers(iterations: int) -> None:
    grid = cuda.cg.this_grid()
    for _ in range(iterations):
        grid.sync()


@cuda.jit
def fences(a: Any, iterations: int) -> None:
    for _ in range(iterations):
        for _ in range(UNROLLED):
            a[cuda.threadIdx.x] = 0
            cuda.threadfence()


TABLE = np.arange(64, dtype=np.float32)


@cuda.jit
def constant_look_ups(a: Any, iterations: int) -> None:
    table, i, total = cuda.const.array_like(TABLE), U32(cuda.laneid), np.float32(0)
    for _ in range(iterations):
        for _ in range(UNROLLED):
            i = U32(i + U32(1)) & U32(63)
            total += table[i]
    a[0] = total


def _between_kernels(a: Any) -> float:
    """They queue up behind a long kernel, so that the host's own pace does not count."""
    start, stop, samples = cuda.event(), cuda.event(), []
    nothing[1, 32]()
    for _ in range(5):
        follow[1, 32](a, 2**16)
        start.record()
        for _ in range(100):
            nothing[1, 32]()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) / 1e3 / 100 * H100.clock_hz)
    return float(statistics.median(samples))


def constants() -> Constants:
    a, out, n = zeros(1024), zeros(1024), 4096
    steps = n * UNROLLED
    yield "between kernels", _between_kernels(a)
    yield "dispatch of a block", cycles(nothing[2**19, 256]) * SMS / 2**19
    for real in (np.float32, np.float64):
        latency = cycles(multiply_add[1, 32], zeros(1, real), real(0.5), n) / (8 * steps)
        yield f"latency of arithmetic, {real.__name__}", latency
        if real is np.float32:
            # Shared memory keeps it to four blocks an SM, which is too few to wait for dispatch.
            launch = brief_wait[SMS * 4 * 1000, 32, 0, SHARED_BYTES_PER_BLOCK]
            yield "start of a block", cycles(launch, out, real(0.5)) / 1000 - 128 * latency
            loop = cycles(count_down[1, 32], a, U32(2**16 - 1)) / 2**16
            yield "latency of a branch", loop - 3 * latency
    yield "latency of L1", cycles(follow[1, 32], a, n) / steps
    yield "latency of shared memory", cycles(follow_shared[1, 32], out, n) / steps
    yield "latency of a shuffle", cycles(follow_lanes[1, 32], out, n) / steps
    yield "latency of a fence", cycles(fences[1, 32], out, 128) / (128 * UNROLLED)
    yield "barrier of 1 and 32 warps", [cycles(barriers[1, t], n) / steps for t in (32, 1024)]
    yield (
        "grid barrier of 16, 132 and 528 blocks",
        [cycles(grid_barriers[blocks, 256], 500) / 500 for blocks in (16, SMS, 4 * SMS)],
    )
    passes = 32 * UNROLLED * 32 * WARPS_PER_SM
    yield "pass of the constant cache", cycles(constant_look_ups[FULL], out, 32) / passes
