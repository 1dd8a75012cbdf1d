from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import parallel_patterns
from cudalearn.chapters import parallel_patterns as chapter
from cudalearn.chapters.top_rungs import beside_peers, top_rung


def _ladder(side: int) -> Iterator[Trial]:
    return products(
        side,
        (chapter.matmul_naive, 16, 16, (16, 16)),
        (chapter.matmul_tiled, 16, 16, (16, 16)),
        (chapter.matmul_in_registers, 64, 64, (16, 16)),
    )


def products(side: int, *rungs: tuple[Any, int, int, Any]) -> Iterator[Trial]:
    """Each rung is a kernel, the rows and columns that a block makes, and the block's shape."""
    a, b = sample(2, side, side) - np.float32(0.5)
    arrays = [cuda.to_device(a), cuda.to_device(b), cuda.device_array_like(a)]
    expected = a @ b
    tolerance = 2e-4  # which a product in TF32 does not meet
    verify = matches(arrays[2], expected, tolerance)
    *lower, last = [
        Trial(
            kernel.__name__,
            partial(kernel[(-(-side // columns), -(-side // rows)), block], *arrays),
            verify,
            flops=2 * side**3,
        )
        for kernel, rows, columns, block in rungs
    ]
    yield from lower
    yield from beside_peers(
        last,
        arrays,
        expected,
        ("PyTorch", "mm (cuBLAS)", lambda torch, a, b, out: torch.mm(a, b, out=out)),
        ("CuPy", "matmul (cuBLAS)", lambda cupy, a, b, out: cupy.matmul(a, b, out=out)),
        tolerance=tolerance,
    )


def _top_matmul(side: int) -> Iterator[Trial]:
    return products(side, (parallel_patterns.matmul_double_buffered, 128, 256, 256))


EXPERIMENTS = [
    Experiment(
        "matmul_ladder",
        "The product of two 4096 × 4096 float32 matrices",
        _ladder,
        4096,
        18,
        has_peers=True,
    ),
    top_rung(
        "top_matmul", "The product of two 4096 × 4096 float32 matrices", _top_matmul, 4096, 18, 1
    ),
]
