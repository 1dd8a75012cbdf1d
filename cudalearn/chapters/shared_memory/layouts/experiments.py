from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches
from cudalearn.chapters import shared_memory as chapter


def _tile_layouts(blocks: int) -> Iterator[Trial]:
    out = cuda.device_array((blocks, 32, 32), np.int32)
    numbers = np.arange(1024, dtype=np.int32).reshape(32, 32)
    same, turned = (matches(out, np.broadcast_to(n, out.shape)) for n in (numbers, numbers.T))
    for kernel, verify in (
        (chapter.square_by_rows, same),
        (chapter.square_by_columns, same),
        (chapter.square_turned, turned),
        (chapter.square_padded, turned),
        (chapter.square_swizzled, turned),
    ):
        yield Trial(kernel.__name__, partial(kernel[blocks, (32, 32)], out), verify)
    for pitch in (32, 33):
        run = partial(chapter.square_dynamic[blocks, (32, 32), 0, 4 * 32 * pitch], out, pitch)
        yield Trial(f"square_dynamic, pitch {pitch}", run, turned)


EXPERIMENTS = [
    Experiment("tile_layouts", "2¹⁶ blocks, each with a 32 × 32 tile", _tile_layouts, 2**16, 2)
]
