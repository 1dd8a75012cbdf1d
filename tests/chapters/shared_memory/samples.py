import numpy as np

from cudalearn.chapters import shared_memory as chapter
from tests.chapters import Sample, floats


def pieces(a, size):
    return [a[start : start + size] for start in range(0, a.size, size)]


def basics():
    a, out = floats(300), np.zeros(300, np.float32)
    mirrored = np.concatenate([piece[::-1] for piece in pieces(a, 128)])
    yield Sample(chapter.reverse_blocks, (3, 128), (a, out), {1: mirrored})
    yield Sample(chapter.reverse_blocks_dynamic, (3, 128, 0, 512), (a, out), {1: mirrored})
    yield Sample(chapter.reverse_blocks_unsynchronised, (3, 128), (a, out), fault="race")
    firsts = np.arange(300) % 32 * 40 % 1024
    sums = (firsts[:, None] + np.arange(64)).sum(axis=1)
    yield Sample(chapter.read_with_stride, (3, 128), (40, out), {1: sums})
    board = tuple(np.zeros(size, np.int32) for size in (9, 1, 1))
    yield Sample(chapter.last_block_adds, (9, 32), board, {2: [45]})
    yield Sample(chapter.last_block_adds_unfenced, (9, 32), board, fault="race")


def layouts():
    out, numbers = np.zeros((2, 32, 32), np.int32), np.arange(1024).reshape(32, 32)
    for kernel in (chapter.square_by_rows, chapter.square_by_columns):
        yield Sample(kernel, (2, (32, 32)), (out,), {0: [numbers] * 2})
    for kernel in (chapter.square_turned, chapter.square_padded, chapter.square_swizzled):
        yield Sample(kernel, (2, (32, 32)), (out,), {0: [numbers.T] * 2})
    yield Sample(chapter.square_dynamic, (2, (32, 32), 0, 4224), (out, 33), {0: [numbers.T] * 2})
    tall, turned = np.zeros((2, 32, 16), np.int32), {0: [numbers[:16].T] * 2}
    yield Sample(chapter.make_rectangle_turned(2), (2, (32, 16)), (tall,), turned)
    odd, turned = np.zeros((1, 7, 3), np.int32), {0: [np.arange(21).reshape(3, 7).T]}
    yield Sample(chapter.rectangle_dynamic, (1, (7, 3), 0, 108), (odd, 9), turned)


def reductions():
    for size in (1, 2048, 4000):
        a = floats(size)
        for kernel, threads, each in (
            (chapter.sum_in_global, 256, 1),
            (chapter.sum_neighbours_in_shared, 256, 1),
            (chapter.sum_in_shared, 256, 1),
            (chapter.sum_unrolled, 256, 8),
            (chapter.sum_dynamic, 64, 8),
            (chapter.sum_shuffled, 96, 1),
            (chapter.sum_shuffled_unrolled, 256, 8),
            (chapter.sum_wide, 64, 16),
        ):
            sums = np.array([piece.sum() for piece in pieces(a, threads * each)])
            scratch = [np.zeros((sums.size, 256), np.float32)] * (kernel is chapter.sum_in_global)
            launch = (sums.size, threads, 0, 4 * threads * (kernel is chapter.sum_dynamic))
            yield Sample(kernel, launch, (a, 0 * sums, *scratch), {1: sums}, f"of {size}")


def transposes():
    a, out = floats(45, 70), np.zeros((70, 45), np.float32)
    yield Sample(chapter.copy_tiles, ((3, 2), (32, 8)), (a, 0 * a), {1: a})
    for kernel in (chapter.transpose_naive, chapter.transpose_tiled, chapter.transpose_padded):
        yield Sample(kernel, ((3, 2), (32, 32)), (a, out), {1: a.T})
    for kernel in (chapter.transpose_unrolled, chapter.transpose_tuned):
        yield Sample(kernel, ((3, 2), (32, 8)), (a, out), {1: a.T})
    yield Sample(chapter.transpose_large_tiles, ((1, 2), (32, 16)), (a, out), {1: a.T})


def stencils():
    x = np.arange(600, dtype=np.float32)
    out, slopes = np.zeros(592, np.float32), {1: np.cos(x[4:-4] / 4) / 4}
    for kernel in (chapter.stencil_direct, chapter.stencil_tiled):
        yield Sample(kernel, (3, 256), (np.sin(x / 4), out), slopes)
    yield Sample(chapter.stencil_read_only, (74, 8), (np.sin(x / 4), out, chapter.WEIGHTS), slopes)
    sums = {1: [chapter.TABLE[i % 32 % 5 :][:32].sum() for i in range(592)]}
    yield Sample(chapter.look_up_constant, (3, 256), (5, out), sums)
    yield Sample(chapter.look_up_read_only, (3, 256), (5, out, chapter.TABLE), sums)


def shuffles():
    lanes, warp = np.arange(32), (1, 32)
    five = [
        [5] * 32,
        [0, 1, *range(30)],
        [*range(2, 32), 30, 31],
        np.roll(lanes, -2),
        lanes.reshape(16, 2)[:, ::-1].ravel(),
    ]
    yield Sample(chapter.five_shuffles, warp, (np.zeros((5, 32), np.int32),), {0: five})
    grouped = [np.repeat([5, 13, 21, 29], 8), np.roll(lanes.reshape(4, 8), -2, axis=1).ravel()]
    yield Sample(chapter.shuffles_in_groups, warp, (8, np.zeros((2, 32), np.int32)), {1: grouped})
    a = np.arange(128, dtype=np.int32).reshape(4, 32)
    yield Sample(chapter.exchange_arrays, warp, (a, 0 * a), {1: a[:, five[4]]})
    yes = lanes % 3 == 1
    tallies = [[1] * 32, [0] * 32, [yes.sum()] * 32, yes.cumsum() - yes]
    yield Sample(chapter.votes, warp, (yes - np.float32(0.5), 0 * a), {1: tallies})
    one, whole = np.zeros(1, np.float32), floats(32)
    yield Sample(chapter.warp_sum_inside_guard, warp, (whole, one), {1: [whole.sum()]}, "of 32")
    yield Sample(chapter.warp_sum_inside_guard, warp, (floats(20), one), fault="divergent-barrier")


def samples():
    for group in (basics, layouts, reductions, transposes, stencils, shuffles):
        yield from group()
