"""Where each thread of a launch sits, and what it is called.

Blocks are padded to whole warps, so slot s of a batch is lane s % 32 of warp s // 32.
"""

from functools import lru_cache
from math import prod

import numpy as np

from cudalearn.sim.gpus import WARP_SIZE
from cudalearn.sim.records import Dim3

THREAD_BITS = 10
"""A thread's tag is `block << THREAD_BITS | thread`, so tags that share a warp differ by < 32."""


def block_slots(block: Dim3) -> int:
    return -(-prod(block) // WARP_SIZE) * WARP_SIZE


@lru_cache(64)
def thread_indices(block: Dim3) -> np.ndarray:
    """For each axis, the thread's index in each slot of a block."""
    linear = np.minimum(np.arange(block_slots(block)), prod(block) - 1)
    return np.array(np.unravel_index(linear, block, order="F"), np.int64, order="C")


def index_name(linear: int, shape: Dim3) -> str:
    """A linear index as a learner knows it: `5`, `(5, 2)` or `(5, 2, 1)`."""
    used = 3 if shape[2] > 1 else 2 if shape[1] > 1 else 1
    index = tuple(int(k) for k in np.unravel_index(linear, shape, order="F")[:used])
    return str(index[0] if used == 1 else index)
