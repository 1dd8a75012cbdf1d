import numpy as np

from cudalearn.chapters import programming_model as chapter
from tests.chapters import Sample, floats


def samples():
    a, b, out = floats(1000), floats(1000, seed=1), np.zeros(1000, np.float32)
    yield Sample(chapter.add, (8, 128), (a, b, out), {2: a + b})
    yield Sample(chapter.add_grid_stride, (3, 64), (a, b, out), {2: a + b})
    yield Sample(chapter.distances, (8, 128), (a, b, out), {2: np.hypot(a - a[0], b - b[0])})
    yield Sample(chapter.sines, (8, 128), (a, out), {1: np.sin(a)})
    for kernel in (chapter.logistic_float32, chapter.logistic_float64):
        yield Sample(kernel, (8, 128), (a, out), {1: np.full(1000, 0.6)})
    yield Sample(chapter.make_multiply_adds(128), (8, 128), (a, out), {1: 1 + (a - 1) * 0.99**128})
    i = np.arange(70)
    table = [i % 32, i // 32, 0 * i + 32, 0 * i + 3, i]
    yield Sample(chapter.who_am_i, (3, 32), (np.zeros((5, 70), np.int32),), {0: table})
    m, n, sums = floats(21, 70), floats(21, 70, seed=1), np.zeros((21, 70), np.float32)
    for kernel, launch in (
        (chapter.add_matrices_2d_2d, ((3, 3), (32, 8))),
        (chapter.add_matrices_1d_1d, (2, 64)),
        (chapter.add_matrices_2d_1d, ((2, 21), 64)),
        (chapter.add_matrices_swapped, ((1, 9), (32, 8))),
    ):
        yield Sample(kernel, launch, (m, n, sums), {2: m + n})
