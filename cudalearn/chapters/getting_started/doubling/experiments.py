from collections.abc import Iterator

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, on_host, sample
from cudalearn.chapters.getting_started import double


def _doubling(size: int) -> Iterator[Trial]:
    a, doubled = sample(size), np.empty(size, np.float32)
    yield on_host("NumPy, one CPU core", lambda: np.add(a, a, doubled), doubled, 2 * a)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    launch = double[-(-size // 256), 256]
    yield Trial("the kernel", lambda: launch(source, out), matches(out, 2 * a), 2 * a.nbytes)


EXPERIMENTS = [
    Experiment(
        "doubling", "Doubling 2²⁶ float32 values", _doubling, 2**26, 1000, in_device_memory=False
    )
]
