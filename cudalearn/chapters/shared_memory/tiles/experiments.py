from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import shared_memory as chapter
from cudalearn.chapters.shared_memory.experiment_parts import sums_of_runs


def _bank_strides(size: int) -> Iterator[Trial]:
    out = cuda.device_array(size, np.float32)
    for stride in (0, 1, 2, 3, 4, 8, 16, 32, 33):
        run = partial(chapter.read_with_stride[size // 256, 256], stride, out)
        expected = sums_of_runs(np.arange(32) * stride % 1024, 64, size)
        yield Trial(f"stride {stride}", run, matches(out, expected))


def _shared_bytes(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    verify = matches(out, a.reshape(-1, 256)[:, ::-1].ravel())
    for kib in (1, 16, 32, 48):
        launch = chapter.reverse_blocks_dynamic[size // 256, 256, 0, 1024 * kib]
        yield Trial(f"{kib} KiB a block", partial(launch, source, out), verify, 2 * a.nbytes)


EXPERIMENTS = [
    Experiment("bank_strides", "64 shared loads by each of 2²⁴ threads", _bank_strides, 2**24, 512),
    Experiment(
        "shared_bytes", "Reversing 2²⁶ float32 values in blocks of 256", _shared_bytes, 2**26, 512
    ),
]
