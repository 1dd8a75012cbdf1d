from collections.abc import Iterator
from functools import partial

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import programming_model as chapter


def _matrix_sum(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    first, second, out = cuda.to_device(a), cuda.to_device(a), cuda.device_array_like(a)
    tiles, strips = (-(-side // 32), -(-side // 8)), -(-side // 256)
    launches = {
        "2-D grid, 2-D blocks": chapter.add_matrices_2d_2d[tiles, (32, 8)],
        "1-D grid, 1-D blocks": chapter.add_matrices_1d_1d[strips, 256],
        "2-D grid, 1-D blocks": chapter.add_matrices_2d_1d[(strips, side), 256],
        "2-D, x and y swapped": chapter.add_matrices_swapped[tiles, (32, 8)],
    }
    for label, launch in launches.items():
        yield Trial(label, partial(launch, first, second, out), matches(out, 2 * a), 3 * a.nbytes)


EXPERIMENTS = [
    Experiment("matrix_sum", "Adding two 8192 × 8192 float32 matrices", _matrix_sum, 8192, 50)
]
