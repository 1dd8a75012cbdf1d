from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import shared_memory as chapter


def _sums_of_runs(firsts: np.ndarray, count: int, size: int) -> np.ndarray:
    """For every thread, the sum of `count` whole numbers that start at its lane's first."""
    return np.tile((count * firsts + sum(range(count))).astype(np.float32), size // 32)


def _bank_strides(size: int) -> Iterator[Trial]:
    out = cuda.device_array(size, np.float32)
    for stride in (0, 1, 2, 3, 4, 8, 16, 32, 33):
        run = partial(chapter.read_with_stride[size // 256, 256], stride, out)
        expected = _sums_of_runs(np.arange(32) * stride % 1024, 64, size)
        yield Trial(f"stride {stride}", run, matches(out, expected))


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


def _sums(size: int, names: tuple[str, ...]) -> Iterator[Trial]:
    a = sample(size)
    source = cuda.to_device(a)
    for name in names:
        piece = 2048 if name in ("sum_unrolled", "sum_dynamic", "sum_shuffled_unrolled") else 256
        blocks = size // piece
        sums = cuda.device_array(blocks, np.float32)
        scratch = [cuda.device_array((blocks, 256), np.float32)] if name == "sum_in_global" else []
        launch = _SUMS[name][blocks, 256, 0, 1024 * (name == "sum_dynamic")]
        verify = matches(sums, a.reshape(blocks, piece).sum(axis=1))
        yield Trial(name, partial(launch, source, sums, *scratch), verify, a.nbytes)


_SUMS = {
    "sum_in_global": chapter.sum_in_global,
    "sum_neighbours_in_shared": chapter.sum_neighbours_in_shared,
    "sum_in_shared": chapter.sum_in_shared,
    "sum_unrolled": chapter.sum_unrolled,
    "sum_dynamic": chapter.sum_dynamic,
    "sum_shuffled": chapter.sum_shuffled,
    "sum_shuffled_unrolled": chapter.sum_shuffled_unrolled,
}


def _shared_sums(size: int) -> Iterator[Trial]:
    return _sums(size, tuple(name for name in _SUMS if "shuffled" not in name))


def _shuffled_sums(size: int) -> Iterator[Trial]:
    return _sums(size, ("sum_in_shared", "sum_shuffled", "sum_unrolled", "sum_shuffled_unrolled"))


def _tiled_transposes(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    source, out, grid = cuda.to_device(a), cuda.device_array_like(a), (-(-side // 32),) * 2
    turned = np.ascontiguousarray(a.T)
    for kernel, height, expected in (
        (chapter.transpose_naive, 32, turned),
        (chapter.transpose_tiled, 32, turned),
        (chapter.transpose_padded, 32, turned),
        (chapter.transpose_unrolled, 8, turned),
        (chapter.transpose_tuned, 8, turned),
        (chapter.copy_tiles, 8, a),
    ):
        run = partial(kernel[grid, (32, height)], source, out)
        yield Trial(kernel.__name__, run, matches(out, expected), 2 * a.nbytes)


def _shared_bytes(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    verify = matches(out, a.reshape(-1, 256)[:, ::-1].ravel())
    for kib in (1, 16, 32, 48):
        launch = chapter.reverse_blocks_dynamic[size // 256, 256, 0, 1024 * kib]
        yield Trial(f"{kib} KiB a block", partial(launch, source, out), verify, 2 * a.nbytes)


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
            verify = matches(out, _sums_of_runs(np.arange(32) % places, 32, size))
            yield Trial(f"{label}, places = {places}", run, verify)


EXPERIMENTS = [
    Experiment("bank_strides", "64 shared loads by each of 2²⁴ threads", _bank_strides, 2**24, 512),
    Experiment(
        "shared_bytes", "Reversing 2²⁶ float32 values in blocks of 256", _shared_bytes, 2**26, 512
    ),
    Experiment("tile_layouts", "2¹⁶ blocks, each with a 32 × 32 tile", _tile_layouts, 2**16, 2),
    Experiment("shared_sums", "Block sums of 2²⁶ float32 values", _shared_sums, 2**26, 4096),
    Experiment(
        "tiled_transposes", "Transposing an 8192 × 8192 float32 matrix", _tiled_transposes, 8192, 50
    ),
    Experiment("stencils", "A nine-point stencil on 2²⁶ float32 values", _stencils, 2**26, 600),
    Experiment("table_look_ups", "32 look-ups by each of 2²⁴ threads", _table_look_ups, 2**24, 512),
    Experiment("shuffled_sums", "Block sums of 2²⁶ float32 values", _shuffled_sums, 2**26, 4096),
]
