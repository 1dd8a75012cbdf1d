"""What the kernels' launches are made of."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn import cuda

F32 = np.float32
Launches = Iterator[tuple[str, Any, Any, Any, tuple[Any, ...]]]
"""A label, a kernel, a grid, a block and arguments."""


def random(*shape: int, dtype: Any = F32) -> Any:
    """On the device: floats from 0 to 1, or bytes."""
    rng = np.random.default_rng(shape)
    is_real = np.dtype(dtype).kind == "f"
    return cuda.to_device(
        rng.random(shape, dtype) if is_real else rng.integers(0, 256, shape, dtype)
    )
