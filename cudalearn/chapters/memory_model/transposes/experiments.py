from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import memory_model as chapter


def _tiled(kernel: Any, block: tuple[int, int], source: Any, out: Any) -> Callable[[], Any]:
    width = block[0] * (4 if kernel is chapter.transpose_unrolled else 1)
    grid = (-(-out.shape[0] // width), -(-out.shape[0] // block[1]))
    return partial(kernel[grid, block], source, out)


def _transposes(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    source, out, turned = cuda.to_device(a), cuda.device_array_like(a), a.T.copy()
    for kernel, expected in (
        (chapter.copy_by_rows, a),
        (chapter.copy_by_columns, a),
        (chapter.transpose_by_rows, turned),
        (chapter.transpose_by_columns, turned),
        (chapter.transpose_unrolled, turned),
        (chapter.transpose_diagonal, turned),
    ):
        run = _tiled(kernel, (32, 8), source, out)
        yield Trial(kernel.__name__, run, matches(out, expected), 2 * a.nbytes)


def _thin_blocks(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    source, out, turned = cuda.to_device(a), cuda.device_array_like(a), a.T.copy()
    for name, kernel, widths in (
        ("by columns", chapter.transpose_by_columns, (256, 32, 16, 8, 4)),
        ("unrolled", chapter.transpose_unrolled, (8,)),
        ("diagonal", chapter.transpose_diagonal, (8,)),
    ):
        for width in widths:
            run = _tiled(kernel, block := (width, 256 // width), source, out)
            yield Trial(f"{name}, {block}", run, matches(out, turned), 2 * a.nbytes)


EXPERIMENTS = [
    Experiment("transposes", "8192 × 8192 float32, in blocks of (32, 8)", _transposes, 8192, 150),
    Experiment("thin_blocks", "Transposing 8192 × 8192 float32", _thin_blocks, 8192, 70),
]
