"""Inputs and checks that several of the chapter's experiments share."""

import numpy as np


def sums_of_runs(firsts: np.ndarray, count: int, size: int) -> np.ndarray:
    """For every thread, the sum of `count` whole numbers that start at its lane's first."""
    return np.tile((count * firsts + sum(range(count))).astype(np.float32), size // 32)
