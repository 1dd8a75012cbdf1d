from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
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


EXPERIMENTS = [
    Experiment(
        "precision", f"{_STEPS} steps of the logistic map on 2²⁶ values", _precision, 2**26, 300
    )
]
