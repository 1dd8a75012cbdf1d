from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches, on_host, sample
from cudalearn.chapters.parallel_computing import square_by_block, square_cyclic


def _partitions(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    blocks = -(-size // (256 * 64))
    for label, kernel in (
        ("block partition", square_by_block),
        ("cyclic partition", square_cyclic),
    ):
        yield Trial(
            label, partial(kernel[blocks, 256], source, out), matches(out, a * a), 2 * a.nbytes
        )


def _latency_and_throughput(size: int) -> Iterator[Trial]:
    for count in (size >> 16, size >> 8, size):
        a, squares = sample(count), np.empty(count, np.float32)
        yield on_host(
            f"{count:,} values, NumPy", partial(np.multiply, a, a, squares), squares, a * a
        )
        source, out = cuda.to_device(a), cuda.device_array_like(a)
        run = partial(square_cyclic[-(-count // 1024), 256], source, out)
        yield Trial(
            f"{count:,} values, GPU", run, matches(out, a * a), 2 * a.nbytes, timer=timing.by_host
        )


EXPERIMENTS = [
    Experiment(
        "partitions", "Squaring 2²⁶ float32 values, 64 for each worker", _partitions, 2**26, 20_000
    ),
    Experiment(
        "latency_and_throughput",
        "Squaring float32 values: from asking to having the answer",
        _latency_and_throughput,
        2**26,
        2**16,
        in_device_memory=False,
    ),
]
