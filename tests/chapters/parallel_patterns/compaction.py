import numpy as np

from cudalearn.chapters.parallel_patterns.compaction import kernels as compaction
from tests.chapters import Sample, floats


def samples():
    a, limit, launch = floats(700), np.float32(0.6), (3, 256)
    keep = a > limit
    out, count = np.zeros(keep.sum(), np.float32), np.zeros(1, np.int32)
    # A GPU chooses the order, so these keepers are all alike.
    alike = np.where(keep, np.float32(1), a)
    for kernel in (compaction.keep_by_thread, compaction.keep_by_warp, compaction.keep_by_block):
        yield Sample(kernel, launch, (alike, limit, out, count), {2: out + 1, 3: [out.size]})
        yield Sample(
            kernel,
            launch,
            (a, limit, out[:9], count),
            {3: [out.size]},
            "with no room",
            by_turns=True,
        )
    long, kept = np.tile(alike, 4), 4 * out.size
    for room in (kept, 9):
        ones = np.ones(room, np.float32)
        arguments = (long, limit, 0 * ones, count)
        yield Sample(compaction.keep_unrolled, (2, 256), arguments, {2: ones, 3: [kept]}, f"{room}")
    yield Sample(compaction.flag_keepers, launch, (a, limit, a), {2: keep})
    counts = np.add.reduceat(keep, [0, 256, 512])
    yield Sample(compaction.count_keepers, launch, (a, limit, a[:3]), {2: counts})
    for kernel, counted in (
        (compaction.scatter_keepers, keep),
        (compaction.scatter_by_block, counts),
    ):
        scanned = counted.cumsum().astype(np.float32)
        yield Sample(kernel, launch, (a, limit, scanned, out), {3: a[keep]})
        yield Sample(kernel, launch, (a, limit, scanned, out[:9]), {3: a[keep][:9]}, "with no room")


WRONG = {
    "drop_repeats": [
        ("cuda.syncthreads()  # until all have read them", "pass", "race"),
        ("(i == 0 or a[row, i] != a[row, i - 1])", "a[row, i] != a[row, i - 1]", "results"),
        ("done += ", "done = ", "results"),
        (
            "lengths[row] = done",
            "lengths[row] = 0\n        cuda.atomic.add(lengths, row, done)",
            "atomics",
        ),
        (
            "out[row, done + before] =",
            "place = 0\n            for k in range(1, i + 1):\n"
            "                place += a[row, k] != a[row, k - 1]\n            out[row, place] =",
            "budget",
        ),
    ],
}
