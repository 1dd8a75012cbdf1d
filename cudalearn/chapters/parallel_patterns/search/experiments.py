from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches
from cudalearn.chapters.parallel_patterns.search import kernels


def _searches(size: int) -> Iterator[Trial]:
    evens = np.arange(0, 2 * size, 2, dtype=np.int32)
    table, tree = cuda.to_device(evens), cuda.to_device(kernels.by_levels(evens))
    shuffled = np.random.default_rng(0).integers(0, 2 * size, size, dtype=np.int32)
    out = cuda.device_array(size, np.int32)
    for order, values in (("random", shuffled), ("sorted", np.sort(shuffled))):
        queries, verify = cuda.to_device(values), matches(out, (values + 1) // 2, 0)
        for kernel, searched in (
            (kernels.search_plain, table),
            (kernels.search_in_step, table),
            (kernels.search_by_levels, tree),
        ):
            run = partial(kernel[-(-size // 256), 256], searched, queries, out)
            yield Trial(f"{kernel.__name__}, {order}", run, verify)


EXPERIMENTS = [
    Experiment(
        "searches", "16 million queries in a table of 16 million", _searches, 16_000_000, 300
    )
]
