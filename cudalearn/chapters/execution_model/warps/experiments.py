from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import execution_model as chapter
from cudalearn.chapters.execution_model.experiment_parts import sm_count
from cudalearn.chapters.programming_model import make_multiply_adds

_PERIOD = 4096


def _block_waves(count: int) -> Iterator[Trial]:
    kernel, sms = make_multiply_adds(count), sm_count()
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
]
