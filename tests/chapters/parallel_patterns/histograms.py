import numpy as np

from cudalearn.chapters.parallel_patterns.histograms import kernels as histograms
from tests.chapters import Sample


def samples():
    even = np.random.default_rng(0).integers(0, 256, 1001, dtype=np.uint8)
    before = np.arange(256, dtype=np.int32)
    yield Sample(histograms.histogram_racy, (2, 64), (even, before), fault="race")
    for kernel in (histograms.histogram_global, histograms.histogram_private):
        for label, a, launch in (
            ("even", even, (3, 96)),
            ("all the same", np.full(700, 255, np.uint8), (2, 320)),
            ("of 1", even[:1], (2, 7)),
        ):
            counts = before + np.bincount(a, minlength=256)
            yield Sample(kernel, launch, (a, before), {1: counts}, label)
    tripled = {1: before + 3 * np.bincount(even, minlength=256)}
    yield Sample(histograms.histogram_weighted, (3, 96), (even, before, 3), tripled)
    wanted, booked = np.full(70, 3, np.int32), np.zeros(70, np.bool_)
    for seats, expected in ((100, {0: [1]}), (210, {0: [0], 2: ~booked}), (2, {0: [2], 2: booked})):
        arguments = (np.array([seats], np.int32), wanted, booked)
        yield Sample(
            histograms.book_seats,
            (3, 32),
            arguments,
            expected,
            f"of {seats}",
            by_turns=seats == 100,
        )


WRONG = {
    "products_by_label": [
        ("found = cuda.atomic.cas(out, label, seen, ", "found = out[label] = (", "race"),
        ("if found == seen:", "if True:", "race"),
        ("if found == seen:", "if found > 0:", "results"),
        ("seen = found", "pass", "endless-loop"),
        (
            "    if i < a.size:",
            "    for k in range(a.size):\n"
            "        if labels[k] == i:\n"
            "            out[i] = out[i] * a[k] % 10007\n"
            "    if False:",
            "budget",
        ),
    ],
    "coldest_by_station": [
        ("own[k] = 999", "own[k] = 0", "results"),
        ("own[k] = 999", "own[k] = out[k]", "race"),
        ("cuda.syncthreads()  # until every minimum has its start", "pass", "race"),
        ("cuda.atomic.min(out, k, own[k])", "out[k] = min(out[k], own[k])", "race"),
        ("min(own, stations", "min(out, stations", "budget"),
        (
            "range(cuda.grid(1), a.size, cuda.gridsize(1))",
            "range(cuda.threadIdx.x, a.size, cuda.blockDim.x)",
            "elements read by any one thread",
        ),
    ],
}
