import numpy as np

from cudalearn.chapters import execution_model as chapter
from tests.chapters import Sample, floats


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


def warp_samples():
    starts = np.arange(1, 71)
    steps = [collatz_steps(n) for n in starts]
    yield Sample(chapter.collatz, (3, 32), (starts, 0 * starts), {1: steps})
    lanes = np.arange(120).reshape(3, 40) % 32
    yield Sample(chapter.lane_numbers, (1, (40, 3)), (0 * lanes,), {0: lanes})
    a, out, i = floats(1000), np.zeros(1000, np.float32), np.arange(1000)
    for kernel, group in ((chapter.split_by_thread, 1), (chapter.split_by_warp, 32)):
        first = i // group % 2 == 0
        yield Sample(kernel, (8, 128), (a, out), {1: np.where(first, a + a, a * a)})
        twice = np.where(first, 1 + (a - 1) * 0.99**2, (a * a - 0.5) ** 2 - 0.5)
        yield Sample(chapter.make_two_ways(group, 2), (8, 128), (a, out), {1: twice}, str(group))
    for kernel in (chapter.copy_one_at_a_time, chapter.copy_four_at_a_time):
        yield Sample(kernel, (3, 32), (a, out), {1: a})
    backwards = np.concatenate([piece[::-1] for piece in np.split(a, range(128, 1000, 128))])
    yield Sample(chapter.reverse_pieces, (8, 128), (a,), {0: backwards})
    yield Sample(chapter.reverse_pieces_racy, (8, 128), (a,), fault="race")
    yield Sample(
        chapter.reverse_pieces_barrier_in_branch, (8, 128), (a,), fault="divergent-barrier"
    )


def sum_samples():
    values = np.random.default_rng(0).integers(-99, 100, 9001, dtype=np.int32)
    for threads, size in ((64, 1030), (1024, 9001)):
        for label, (kernel, per_thread) in chapter.sum_ladder(threads).items():
            sums = np.add.reduceat(values[:size], range(0, size, threads * per_thread))
            arguments = (values[:size], np.zeros(sums.size, np.int32))
            yield Sample(kernel, (sums.size, threads), arguments, {1: sums}, f"{label} {threads}")
    yield Sample(chapter.sum_last_warp_racy, (9, 128), (values, values[:9]), fault="race")
    seven = np.arange(1, 8)
    yield Sample(chapter.fold_once, (2, 2), (seven, 7), {0: [6, 8, 10, 4, 5, 6, 7]})
    yield Sample(chapter.sum_with_grid_barrier, (2, 1), (seven,), {0: [28, 12, 10, 4, 5, 6, 7]})


def samples():
    yield from warp_samples()
    yield from sum_samples()
