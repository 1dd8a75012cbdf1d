from collections.abc import Iterator
from functools import partial

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters.programming_model import add_matrices_2d_2d

_SHAPES = ((32, 32), (32, 16), (32, 8), (256, 1), (16, 16), (8, 32), (4, 64), (32, 2), (32, 1))


def _block_shapes(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    first, second, out = cuda.to_device(a), cuda.to_device(a), cuda.device_array_like(a)
    verify = matches(out, 2 * a)
    for x, y in _SHAPES:
        launch = add_matrices_2d_2d[(-(-side // x), -(-side // y)), (x, y)]
        yield Trial(str((x, y)), partial(launch, first, second, out), verify, 3 * a.nbytes)


EXPERIMENTS = [
    Experiment(
        "block_shapes",
        "Adding two 8192 × 8192 float32 matrices, by shape of block",
        _block_shapes,
        8192,
        50,
    )
]
