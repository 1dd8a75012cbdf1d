import numpy as np

from cudalearn.chapters import getting_started as chapter
from tests.chapters import Sample, floats


def samples():
    a, out = floats(1000), np.zeros(1000, np.float32)
    yield Sample(chapter.double, (8, 128), (a, out), {1: 2 * a})
    yield Sample(chapter.double_unguarded, (8, 128), (a, out), fault="out-of-bounds")


WRONG = {
    "add_ten": [
        ("a[i] + np", "i + np", "results"),
        ("out[i] = a[i] + np.float32(10)", "a[i] += 10; out[i] = a[i]", "inputs"),
        ("cuda.grid(1)", "cuda.threadIdx.x", "results"),
        ("out[i] = a", "for i in range(a.size * (i == 0)): out[i] = a", "budget"),
    ],
    "last_first": [
        ("i < out.size", "i <= out.size", "out-of-bounds"),
        ("a.size - 1 - i", "-i", "results"),
    ],
}
