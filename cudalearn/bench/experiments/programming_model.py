from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import programming_model as chapter

_STEPS = 50


def _precision(size: int) -> Iterator[Trial]:
    a = sample(size) / 2 + 0.25
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    settled = np.full_like(a, 1 - 1 / 2.5)  # the map's fixed point
    for kernel in (chapter.logistic_float64, chapter.logistic_float32):
        run = partial(kernel[-(-size // 256), 256], source, out)
        yield Trial(kernel.__name__, run, matches(out, settled), flops=3 * _STEPS * size)


def _clocks(size: int) -> Iterator[Trial]:
    a = sample(size)
    first, second, out = cuda.to_device(a), cuda.to_device(a), cuda.device_array_like(a)
    brackets, verify = (-(-size // 256), 256), matches(out, 2 * a)

    def compile_and_run() -> None:
        cuda.jit(chapter.add.py_func)[brackets](first, second, out)

    run = partial(chapter.add[brackets], first, second, out)
    few = partial(timing.by_host, samples=5)
    timers: dict[str, tuple[Callable[[], Any], Any]] = {
        "host clock, first launch": (compile_and_run, few),
        "host clock, without synchronize": (run, partial(timing.by_host, wait=False)),
        "host clock, with synchronize": (run, timing.by_host),
        "events": (run, timing.by_events),
    }
    for label, (work, timer) in timers.items():
        yield Trial(label, work, verify, 3 * a.nbytes, timer=timer)
    whole = partial(chapter.add_on_gpu, a, a)
    yield Trial(
        "host clock, with the copies",
        whole,
        lambda: np.testing.assert_array_equal(whole(), 2 * a),
        3 * a.nbytes,
        timer=few,
    )


def _roofline(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    for count in (1, 4, 16, 64, 256, 1024):
        run = partial(chapter.make_multiply_adds(count)[-(-size // 256), 256], source, out)
        expected = 1 + (a - 1) * 0.99**count
        yield Trial(
            f"count = {count}", run, matches(out, expected, 1e-4), 2 * a.nbytes, 2 * count * size
        )


def _matrix_sum(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    first, second, out = cuda.to_device(a), cuda.to_device(a), cuda.device_array_like(a)
    tiles, strips = (-(-side // 32), -(-side // 8)), -(-side // 256)
    launches = {
        "2-D grid, 2-D blocks": chapter.add_matrices_2d_2d[tiles, (32, 8)],
        "1-D grid, 1-D blocks": chapter.add_matrices_1d_1d[strips, 256],
        "2-D grid, 1-D blocks": chapter.add_matrices_2d_1d[(strips, side), 256],
        "2-D, x and y swapped": chapter.add_matrices_swapped[tiles, (32, 8)],
    }
    for label, launch in launches.items():
        yield Trial(label, partial(launch, first, second, out), matches(out, 2 * a), 3 * a.nbytes)


EXPERIMENTS = [
    Experiment(
        "precision", f"{_STEPS} steps of the logistic map on 2²⁶ values", _precision, 2**26, 300
    ),
    Experiment(
        "clocks",
        "One addition of 2²⁶ float32 values, timed in five ways",
        _clocks,
        2**26,
        1000,
        in_device_memory=False,
    ),
    Experiment("roofline", "Multiply-adds on each of 2²⁶ float32 values", _roofline, 2**26, 300),
    Experiment("matrix_sum", "Adding two 8192 × 8192 float32 matrices", _matrix_sum, 8192, 50),
]
