"""Where each thread of a launch sits: its indices, its slot in a batch and its name."""

from functools import cached_property
from math import prod

import numpy as np

from cudalearn.sim.engine.lanes import Lanes
from cudalearn.sim.program import Value
from cudalearn.sim.records import Dim3

THREAD_BITS = 10
"""A thread's tag is `block << THREAD_BITS | thread`, so tags that share a warp differ by < 32."""


def _coordinates(linear: np.ndarray, shape: Dim3) -> tuple[Value, ...]:
    found = np.unravel_index(linear, shape, order="F")
    return tuple(
        axis.astype(np.int32) if extent > 1 else np.int32(0)
        for axis, extent in zip(found, shape, strict=True)
    )


def index_name(linear: int, shape: Dim3) -> str:
    """A linear index as a learner knows it: `5`, `(5, 2)` or `(5, 2, 1)`."""
    used = 3 if shape[2] > 1 else 2 if shape[1] > 1 else 1
    index = tuple(int(k) for k in np.unravel_index(linear, shape, order="F")[:used])
    return str(index[0] if used == 1 else index)


class Layout:
    """The slots of a batch of `blocks` blocks. Every batch of that size shares one."""

    def __init__(self, block: Dim3, blocks: int) -> None:
        self.block, self.blocks = block, blocks
        self.block_threads = prod(block)
        self.block_slots = -(-self.block_threads // 32) * 32
        self.width = blocks * self.block_slots
        self.block_of, self.thread_of = np.divmod(np.arange(self.width), self.block_slots)
        self.everyone = Lanes(np.flatnonzero(self.thread_of < self.block_threads), self.width)

    @cached_property
    def thread_index(self) -> tuple[Value, ...]:
        return _coordinates(np.minimum(self.thread_of, self.block_threads - 1), self.block)

    def block_index(self, grid: Dim3, first: int) -> tuple[Value, ...]:
        """blockIdx in every slot of the batch that starts at block `first`."""
        return tuple(
            np.repeat(axis, self.block_slots) if np.ndim(axis) else axis
            for axis in _coordinates(np.arange(first, first + self.blocks), grid)
        )

    def blocks_of(self, lanes: Lanes) -> np.ndarray:
        """Each lane's block, counted from the start of the batch."""
        return lanes.derived("block", lambda: lanes.pick(self.block_of))

    def tags_of(self, lanes: Lanes) -> np.ndarray:
        """Each lane's tag, were the batch to start at block 0."""
        return lanes.derived(
            "tag", lambda: self.blocks_of(lanes) << THREAD_BITS | lanes.pick(self.thread_of)
        )
