from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, sample
from cudalearn.chapters.parallel_patterns.compaction import kernels
from cudalearn.chapters.parallel_patterns.experiment_parts import returning
from cudalearn.chapters.parallel_patterns.scans.kernels import scan_scratch


def _compactions(size: int) -> Iterator[Trial]:
    a, limit, zero = sample(size), np.float32(0.9), cuda.to_device(np.zeros(1, np.int32))
    kept = a[a > limit]
    source, out, count = cuda.to_device(a), cuda.to_device(0 * kept), cuda.device_array_like(zero)
    blocks, moved = -(-size // 256), a.nbytes + kept.nbytes

    def by_tickets(launch: Any) -> int:
        count.copy_to_device(zero)
        launch(source, limit, out, count)
        return int(count[0])

    def is_right(arrange: Callable[[Any], Any], expected: np.ndarray, counted: int) -> bool:
        got = arrange(out.copy_to_host())
        out.copy_to_device(0 * kept)
        return counted == kept.size and np.array_equal(got, expected)

    in_any_order = partial(is_right, np.sort, np.sort(kept))
    for kernel, piece in (
        (kernels.keep_by_thread, 256),
        (kernels.keep_by_warp, 256),
        (kernels.keep_by_block, 256),
        (kernels.keep_unrolled, 2048),
    ):
        run = partial(by_tickets, kernel[-(-size // piece), 256])
        yield returning(kernel.__name__, run, in_any_order, bytes=moved)
    for compact, length in (
        (kernels.compact_by_flags, size),
        (kernels.compact_by_counts, blocks),
    ):
        scanned, scratch = cuda.device_array(length, np.float32), scan_scratch(length)
        run = partial(compact, source, limit, out, scanned, scratch)
        yield returning(compact.__name__, run, partial(is_right, np.asarray, kept), bytes=moved)


EXPERIMENTS = [
    Experiment("compactions", "Keeping a tenth of 2²⁷ float32 values", _compactions, 2**27, 700)
]
