"""What atomics cost when they meet, in the L2 cache and in shared memory."""

from typing import Any

import numpy as np

from benchmarks.calibration.clock import FULL, UNROLLED, WARPS_PER_SM, Constants, cycles, zeros
from cudalearn import cuda

U32 = np.uint32
_THREADS, _BINS = FULL[0] * FULL[1], 1024


@cuda.jit
def add_in_global(counts: Any, keys: Any, value: Any, iterations: int) -> None:
    key = keys[cuda.grid(1)]
    for _ in range(iterations):
        cuda.atomic.add(counts, key, value)


@cuda.jit
def follow_atomics(counts: Any, iterations: int) -> None:
    i = U32(0)
    for _ in range(iterations):
        for _ in range(UNROLLED):
            i = cuda.atomic.add(counts, U32(i + cuda.threadIdx.x), i)
    counts[0] = i


def _in_shared(dtype: Any) -> Any:
    @cuda.jit
    def kernel(out: Any, keys: Any, value: Any, iterations: int) -> None:
        counts, key = cuda.shared.array(_BINS, dtype), keys[cuda.grid(1)]
        for k in range(cuda.threadIdx.x, _BINS, cuda.blockDim.x):
            counts[k] = 0
        cuda.syncthreads()
        for _ in range(iterations):
            for _ in range(UNROLLED):
                cuda.atomic.add(counts, key, value)
        cuda.syncthreads()
        out[cuda.blockIdx.x] = counts[0]

    return kernel


def _keys(keys: np.ndarray) -> Any:
    return cuda.to_device(keys.astype(U32))


def _in_global(dtype: Any, keys: np.ndarray, iterations: int) -> float:
    """Cycles for each lane's atomic."""
    arguments = zeros(2**16, dtype), _keys(keys), dtype(1), iterations
    return cycles(add_in_global[FULL], *arguments) / (_THREADS * iterations)


def constants() -> Constants:
    thread = np.arange(_THREADS)
    yield "latency of an atomic", cycles(follow_atomics[1, 32], zeros(32), 512) / (512 * UNROLLED)
    for dtype in (np.int32, np.float32):
        yield f"atomic on one address, {dtype.__name__}", _in_global(dtype, 0 * thread, 4)
    # Each request touches 32 sectors. The time shows how many slices of L2 share the work.
    crowded, spread = (
        _in_global(np.int32, thread % sectors * 8, n) for sectors, n in ((4, 4), (128, 64))
    )
    yield "atomic in one slice of L2", crowded
    yield "neighbouring bytes in one slice of L2", 128 * 32 * spread / crowded
    for dtype in (np.int32, np.float32, np.float64):
        kernel, out = _in_shared(dtype), zeros(FULL[0], dtype)
        yield (
            f"shared atomic on 32 addresses and on one, {dtype.__name__}",
            [
                cycles(kernel[FULL], out, _keys(keys), dtype(2), n) / (n * UNROLLED * WARPS_PER_SM)
                for keys, n in ((thread % 256, 1024), (0 * thread, 32))
            ],
        )
