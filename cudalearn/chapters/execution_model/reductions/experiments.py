from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches
from cudalearn.chapters import execution_model as chapter
from cudalearn.chapters.execution_model.experiment_parts import small_integers


def _sum_ladder(size: int) -> Iterator[Trial]:
    values = small_integers(size)
    data = cuda.device_array_like(values)
    for label, (kernel, per_thread) in chapter.sum_ladder(256).items():
        # Only the first run sums these values. The later ones do the same work on its leavings.
        data.copy_to_device(values)
        expected = np.add.reduceat(values, np.arange(0, size, 256 * per_thread), dtype=np.int32)
        sums = cuda.device_array_like(expected)
        run = partial(kernel[sums.size, 256], data, sums)
        yield Trial(label, run, matches(sums, expected, 0), values.nbytes)


EXPERIMENTS = [
    Experiment(
        "sum_ladder", "Summing 2²⁶ int32 values in blocks of 256 threads", _sum_ladder, 2**26, 5000
    )
]
