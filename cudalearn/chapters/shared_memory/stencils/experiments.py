from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import shared_memory as chapter
from cudalearn.chapters.shared_memory.experiment_parts import sums_of_runs


def _stencils(size: int) -> Iterator[Trial]:
    a = sample(size + 8)
    source, out = cuda.to_device(a), cuda.device_array(size, np.float32)
    verify = matches(out, np.correlate(a, chapter.WEIGHTS))
    for kernel, weights in (
        (chapter.stencil_direct, []),
        (chapter.stencil_tiled, []),
        (chapter.stencil_read_only, [cuda.to_device(chapter.WEIGHTS)]),
    ):
        run = partial(kernel[-(-size // 256), 256], source, out, *weights)
        yield Trial(kernel.__name__, run, verify, 2 * out.nbytes)


def _table_look_ups(size: int) -> Iterator[Trial]:
    out = cuda.device_array(size, np.float32)
    for label, kernel, table in (
        ("constant", chapter.look_up_constant, []),
        ("read-only", chapter.look_up_read_only, [cuda.to_device(chapter.TABLE)]),
    ):
        for places in (1, 4, 32):
            run = partial(kernel[size // 256, 256], places, out, *table)
            verify = matches(out, sums_of_runs(np.arange(32) % places, 32, size))
            yield Trial(f"{label}, places = {places}", run, verify)


EXPERIMENTS = [
    Experiment("stencils", "A nine-point stencil on 2²⁶ float32 values", _stencils, 2**26, 600),
    Experiment("table_look_ups", "32 look-ups by each of 2²⁴ threads", _table_look_ups, 2**24, 512),
]
