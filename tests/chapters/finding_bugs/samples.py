import numpy as np

from cudalearn.chapters import finding_bugs as chapter
from tests.chapters import Sample, floats


def blank(*shape):
    return np.zeros(shape, np.float32)


def addresses():
    for size in (1, 300, 301):
        a = floats(size)
        means = [a[k : k + 2].mean() for k in range(0, size, 2)]
        yield Sample(chapter.pair_means, (2, 128), (a, blank(len(means))), {1: means}, str(size))
    yield Sample(chapter.pair_means_overrunning, (2, 128), (a, blank(151)), fault="out-of-bounds")
    a = floats(40)
    packet = np.append(np.zeros(8, np.uint8), a.view(np.uint8))
    yield Sample(chapter.unpack_samples, (2, 32), (packet, 8, blank(40)), {2: a})
    arguments = packet[2:], 6, blank(40)
    yield Sample(chapter.unpack_samples, (2, 32), arguments, {}, "6", "misaligned-access")
    matrix, vector = floats(37, 5), floats(5)
    yield Sample(chapter.add_products, (2, 32), (matrix, vector, blank(37)), {2: matrix @ vector})
    arguments = floats(100), blank(2)
    yield Sample(chapter.block_peaks_unfilled, (2, 64), arguments, fault="uninitialized-read")


def orders():
    rows = np.arange(3 * 75, dtype=np.int32).reshape(3, 75) % 11
    yield Sample(chapter.running_totals, (3, 75), (rows,), {0: rows.cumsum(axis=1)})
    yield Sample(chapter.running_totals_racy, (3, 75), (rows,), fault="race")
    yield Sample(chapter.row_totals_stale, (1, 4), (rows,), fault="stale-read")
    arguments = floats(50), np.zeros(1, np.int32)
    yield Sample(chapter.count_positives_racy, (2, 32), arguments, fault="race")
    arguments = floats(100), blank(100)
    yield Sample(chapter.reverse_tiles_uneven, (1, 64), arguments, fault="divergent-barrier")
    yield Sample(chapter.rotate_with_short_mask, (1, 32), (rows[0, :32],), fault="warp-mask")
    arguments = np.array([2, 1000], np.float32), blank(2)
    yield Sample(chapter.square_roots_endless, (1, 2), arguments, fault="endless-loop")


def samples():
    yield from addresses()
    yield from orders()
    a = floats(37, 21)
    yield Sample(chapter.variances_one_pass, (2, 32), (a, blank(37)), {1: a.var(axis=1)})
    a = a + 1000
    expected = {1: a.var(axis=1, dtype=np.float64)}
    yield Sample(chapter.variances, (2, 32), (a, blank(37)), expected)
