import numpy as np

from cudalearn.chapters.parallel_patterns.softmax import kernels as softmax
from tests.chapters import Sample, floats


def expected(a):
    powers = np.exp(a.astype(np.float64) - a.max(axis=1, keepdims=True))
    return {1: powers / powers.sum(axis=1, keepdims=True)}


def samples():
    tame = 5 * floats(5, 7)
    yield Sample(softmax.softmax_overflowing, (2, 4), (tame, 0 * tame), expected(tame))
    for columns in (1, 7, 333):
        a = 9 * floats(5, columns) + np.array([[0], [1000], [-1000], [0], [0]], np.float32)
        a[3, : columns // 2] = -np.inf  # masked scores
        a[4, -1] = 500
        for kernel, launch in (
            (softmax.softmax_by_thread, (2, 4)),
            (softmax.softmax_by_block, (5, 96)),
            (softmax.softmax_online, (5, 96)),
        ):
            yield Sample(kernel, launch, (a, np.zeros_like(a)), expected(a), f"of {columns}")


WRONG = {
    "softmax_of_columns": [
        ("np.float32(-math.inf)", "np.float32(0)", "results"),
        ("max(top, tops[k, x])", "tops[0, x]", "results"),
        ("cuda.syncthreads()  # until all eight have left their sums", "pass", "race"),
        (
            "for row in range(y, rows, 8):\n        top =",
            "for row in range(rows):\n        top =",
            "loads from global memory by any one thread",
        ),
    ],
    "attend_in_one_pass": [
        ("weighted * shrink", "weighted", "results"),
        ("weighted *= math.exp(own_top - top)", "pass", "results"),
        ("np.float32(-3e38)", "np.float32(0)", "results"),
        (
            "    for k in range(lane, a.shape[1], 32):",
            "    for k in range(lane, a.shape[1], 32):\n"
            "        own_top = max(own_top, a[row, k])\n"
            "    for k in range(lane, a.shape[1], 32):",
            "budget",
        ),
    ],
}
