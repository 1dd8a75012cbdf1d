from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters.parallel_patterns.edges import kernels


def sobel_on_host(image: np.ndarray) -> np.ndarray:
    padded = np.pad(image, 1, mode="edge")
    across, down = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    across = across[:-2] + 2 * across[1:-1] + across[2:]
    down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return np.asarray(np.sqrt(across**2 + down**2))


def _sobel(side: int) -> Iterator[Trial]:
    image = sample(side, side)
    source, out = cuda.to_device(image), cuda.device_array_like(image)
    verify = matches(out, sobel_on_host(image))
    for kernel, rows in (
        (kernels.sobel_direct, 8),
        (kernels.sobel_tiled, 8),
        (kernels.sobel_sliding, 64),
        (kernels.sobel_tuned, 64),
    ):
        run = partial(kernel[(-(-side // 32), -(-side // rows)), (32, 8)], source, out)
        yield Trial(kernel.__name__, run, verify, 2 * image.nbytes)


EXPERIMENTS = [Experiment("sobel", "Sobel edges of an 8192 × 8192 float32 image", _sobel, 8192, 70)]
