import numpy as np

from cudalearn.chapters.parallel_patterns.edges import kernels as edges
from tests.chapters import Sample, floats


def samples():
    weights = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
    for image in (floats(75, 45), floats(1, 1), edges.landscape(24, 32)):
        rows, columns = image.shape
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3))
        expected = np.hypot(*((windows * w).sum(axis=(2, 3)) for w in (weights, weights.T)))
        for kernel, height in (
            (edges.sobel_direct, 8),
            (edges.sobel_tiled, 8),
            (edges.sobel_sliding, 64),
            (edges.sobel_tuned, 64),
        ):
            launch = (-(-columns // 32), -(-rows // height)), (32, 8)
            yield Sample(kernel, launch, (image, image - 9), {1: expected}, f"{rows} rows")


WRONG = {
    "blur_in_two_passes": [
        ("(column + k - 3) % columns", "min(max(column + k - 3, 0), columns - 1)", "results"),
        ("range(y, 14, 8)", "range(y, 8, 8)", "uninitialized-read"),
        ("cuda.syncthreads()", "pass", "race"),
        (
            "total += row_sums[y + k, x]",
            "for j in range(7):\n"
            "                total += image[(row + k - 3) % rows, (column + j - 3) % columns]",
            "budget",
        ),
    ],
}
