from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import programming_model as chapter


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


EXPERIMENTS = [
    Experiment(
        "clocks",
        "One addition of 2²⁶ float32 values, timed in five ways",
        _clocks,
        2**26,
        1000,
        in_device_memory=False,
    ),
    Experiment("roofline", "Multiply-adds on each of 2²⁶ float32 values", _roofline, 2**26, 300),
]
