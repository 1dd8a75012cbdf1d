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


WRONG = {
    "round_trip": [
        ("(a.size + 255) // 256", "256", "results"),
        ("(a.size + 255) // 256", "max(a.size // 256, 1)", "results"),
        ("cuda.to_device(a), cuda.to_device(b)", "a, b", "budget"),
        ("device_out.copy_to_host()", "a * b", "host"),
        ("device_out.copy_to_host()", "device_out", "results"),
    ],
    "mirror_blocks": [
        ("cuda.gridDim.x - 1 -", "cuda.gridDim.x -", "out-of-bounds"),
        ("opposite * cuda.blockDim.x + cuda.threadIdx.x", "a.size - 1 - mine", "results"),
    ],
    "differences": [
        ("i < out.size", "i < a.size", "out-of-bounds"),
        ("a[i + 1] - a[i]", "a[i] - a[i - 1]", "results"),
    ],
    "smooth_band": [
        ("@cuda.jit(device=True)", "", "compile-error"),
        (
            "min(max((x - low) / (high - low), 0), 1)",
            "max(min((x - low) / (high - low), 0), 1)",
            "results",
        ),
    ],
    "saxpy": [
        ("cuda.gridsize(1)", "cuda.blockDim.x", "race"),
        ("cuda.grid(1), y.size, cuda.gridsize(1)", "y.size * (cuda.grid(1) == 0)", "budget"),
    ],
    "stay_in_float32": [
        ("np.float32(k + 1)", "(k + 1)", "float64 flops"),
        ("np.float32(0),", "0,", "float64 flops"),
    ],
    "fuse": [
        ("difference * difference", "(a[i] - b[i]) * (a[i] - b[i])", "budget"),
        ("difference * difference", "difference", "results"),
    ],
    "scale_and_shift": [
        ("column, row = ", "row, column = ", "results"),
        (" and column < out.shape[1]", "", "out-of-bounds"),
    ],
    "times_table": [
        ("divmod(i, out.shape[1])", "divmod(i, out.shape[0])", "out-of-bounds"),
        (
            "row, column = divmod(i, out.shape[1])",
            "column, row = divmod(i, out.shape[0])",
            "sectors per store",
        ),
    ],
    "any_shape": [
        ("min(columns, 256)", "32", "threads for each element"),
        ("min(columns, 256)", "columns; height = 1", "runs"),
        ("256 // width", "256", "launch-config"),
    ],
}
