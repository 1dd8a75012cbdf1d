from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import execution_model as chapter
from cudalearn.chapters.programming_model import add_matrices_2d_2d, make_multiply_adds

_SHAPES = ((32, 32), (32, 16), (32, 8), (256, 1), (16, 16), (8, 32), (4, 64), (32, 2), (32, 1))
_PERIOD = 4096


def _sms() -> int:
    return int(cuda.get_current_device().MULTIPROCESSOR_COUNT)


def _small_integers(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 100, size, dtype=np.int32)


def _block_waves(count: int) -> Iterator[Trial]:
    kernel, sms = make_multiply_adds(count), _sms()
    for blocks in (1, max(sms // 2, 1), sms, sms + 1, 2 * sms, 2 * sms + 1):
        a = sample(blocks * 1024)
        source, out = cuda.to_device(a), cuda.device_array_like(a)
        yield Trial(
            f"{blocks} block{'s' * (blocks > 1)} on {sms} SMs",
            partial(kernel[blocks, 1024], source, out),
            matches(out, 1 + (a - 1) * 0.99**count, 1e-4),
            flops=2 * count * a.size,
        )


def _divergence(size: int) -> Iterator[Trial]:
    pattern = sample(_PERIOD)  # repeated, so that NumPy need not take every step on every value
    source = cuda.to_device(np.resize(pattern, size))
    out = cuda.device_array_like(source)
    for steps in (2, 16, 512):
        first = second = pattern.astype(np.float64)
        for _ in range(steps):
            first, second = first * 0.99 + 0.01, second * second - 0.5
        for label, group in (("by warp", 32), ("by thread", 1)):
            expected = np.where(np.arange(_PERIOD) // group % 2 == 0, first, second)
            yield Trial(
                f"{steps} steps, split {label}",
                partial(chapter.make_two_ways(group, steps)[-(-size // 256), 256], source, out),
                matches(out, np.resize(expected.astype(np.float32), size), 1e-4),
            )


def _latency_hiding(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    kernels = {"1 load": chapter.copy_one_at_a_time, "4 loads": chapter.copy_four_at_a_time}
    for loads, kernel in kernels.items():
        for warps in (4, 8, 16, 32, 64):
            run = partial(kernel[_sms() * warps // 4, 128], source, out)
            yield Trial(f"{warps} warps, {loads}", run, matches(out, a), 2 * a.nbytes)


def _block_shapes(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    first, second, out = cuda.to_device(a), cuda.to_device(a), cuda.device_array_like(a)
    verify = matches(out, 2 * a)
    for x, y in _SHAPES:
        launch = add_matrices_2d_2d[(-(-side // x), -(-side // y)), (x, y)]
        yield Trial(str((x, y)), partial(launch, first, second, out), verify, 3 * a.nbytes)


def _sum_ladder(size: int) -> Iterator[Trial]:
    values = _small_integers(size)
    data = cuda.device_array_like(values)
    for label, (kernel, per_thread) in chapter.sum_ladder(256).items():
        # Only the first run sums these values. The later ones do the same work on its leavings.
        data.copy_to_device(values)
        expected = np.add.reduceat(values, np.arange(0, size, 256 * per_thread), dtype=np.int32)
        sums = cuda.device_array_like(expected)
        run = partial(kernel[sums.size, 256], data, sums)
        yield Trial(label, run, matches(sums, expected, 0), values.nbytes)


def _grid_wide_sum(size: int) -> Iterator[Trial]:
    values = _small_integers(size)
    ways: dict[str, Any] = {
        "a launch for each round": chapter.sum_by_relaunching,
        "one launch, with grid barriers": chapter.sum_with_grid_barrier[_sms(), 256],
    }
    for label, way in ways.items():
        data = cuda.to_device(values)
        verify = matches(data[:1], values.sum(keepdims=True), 0)
        yield Trial(label, partial(way, data), verify, timer=timing.by_host)


EXPERIMENTS = [
    Experiment(
        "block_waves",
        "Blocks of 1,024 threads, each thread doing 65,536 multiply-adds",
        _block_waves,
        2**16,
        4,
    ),
    Experiment(
        "divergence", "A branch with two sides, on 2²⁶ float32 values", _divergence, 2**26, 300
    ),
    Experiment(
        "latency_hiding",
        "Copying 2²⁶ float32 values: warps for each SM, and loads under way in each thread",
        _latency_hiding,
        2**26,
        70_000,
    ),
    Experiment(
        "block_shapes",
        "Adding two 8192 × 8192 float32 matrices, by shape of block",
        _block_shapes,
        8192,
        50,
    ),
    Experiment(
        "sum_ladder", "Summing 2²⁶ int32 values in blocks of 256 threads", _sum_ladder, 2**26, 5000
    ),
    Experiment(
        "grid_wide_sum",
        "Summing 2²⁰ int32 values in 20 rounds: from asking to having the answer",
        _grid_wide_sum,
        2**20,
        1000,
        in_device_memory=False,
    ),
]
