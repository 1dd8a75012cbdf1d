"""Inputs and checks that several of the chapter's experiments share."""

import numpy as np

from cudalearn.backend import cuda


def sm_count() -> int:
    return int(cuda.get_current_device().MULTIPROCESSOR_COUNT)


def small_integers(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 100, size, dtype=np.int32)
