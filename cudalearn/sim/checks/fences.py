"""What the threads of a batch have fenced, and what they have learnt through atomics."""

from collections.abc import Hashable
from itertools import product

import numpy as np

from cudalearn.sim.checks.handovers import Handovers, Knowledge, Release, merged


class Fences:
    """`block_time` and `lane_time` are those of the batch's `Order`, and change as it runs."""

    def __init__(
        self,
        handovers: Handovers,
        first_block: int,
        block_slots: int,
        block_time: np.ndarray,
        lane_time: np.ndarray,
    ) -> None:
        self.handovers, self.first_block, self._block_slots = handovers, first_block, block_slots
        self._block_time, self._lane_time = block_time, lane_time.reshape(-1, 32)
        width = len(block_time) * block_slots
        nothing: Knowledge = {}
        self.knowledge = [nothing] * width
        self.fenced_knowledge = [nothing] * width, [nothing] * width
        """The part of it that a fence has followed: of any kind, and for the whole device."""
        self._blocks_that_learnt: set[int] = set()
        self._fence_time = np.zeros((2, width), np.int64)
        self._block_time_at_fence = np.zeros((2, width), np.int64)
        self._lane_time_at_fence = np.zeros((2, *self._lane_time.shape), np.int64)
        self._has_fenced = np.zeros(len(block_time), np.bool_)
        self._fences_behind_barrier: dict[int, np.ndarray] = {}

    def pass_barrier(self, time: int) -> None:
        blocks, size = self._block_time == time, self._block_slots
        fences = self._fence_time.reshape(2, -1, size)
        for block in np.flatnonzero(blocks & self._has_fenced).tolist():
            self._fences_behind_barrier[block] = fences[:, block].copy()
        for block in [block for block in self._blocks_that_learnt if blocks[block]]:
            span = slice(block * size, (block + 1) * size)
            for knowledge in (self.knowledge, *self.fenced_knowledge):
                knowledge[span] = [merged(knowledge[span])] * size
            self._blocks_that_learnt.remove(block)

    def pass_syncwarp(self, slots: np.ndarray, members: np.ndarray) -> None:
        if not self._blocks_that_learnt:
            return
        groups: dict[tuple[int, int], list[int]] = {}
        for slot, mask in zip(slots.tolist(), members.tolist(), strict=True):
            groups.setdefault((slot >> 5, mask), []).append(slot)
        for mates, knowledge in product(groups.values(), (self.knowledge, *self.fenced_knowledge)):
            joint_knowledge = merged([knowledge[slot] for slot in mates])
            for slot in mates:
                knowledge[slot] = joint_knowledge

    def pass_fence(self, slots: np.ndarray, is_device_wide: bool, time: int) -> None:
        scopes, blocks = slice(0, 1 + is_device_wide), slots // self._block_slots
        self._has_fenced[blocks] = True
        for slot in slots.tolist() if self.handovers.channels else ():
            if known := self.knowledge[slot]:
                self._blocks_that_learnt.add(slot // self._block_slots)
                for knowledge in self.fenced_knowledge[scopes]:
                    knowledge[slot] = known
        self._fence_time[scopes, slots] = time
        self._block_time_at_fence[scopes, slots] = self._block_time[blocks]
        if len(self._lane_time):
            self._lane_time_at_fence[scopes, slots] = self._lane_time[slots]

    def _release(self, slot: int, time: int) -> Release:
        block, thread = divmod(slot, self._block_slots)
        warp = None
        if len(self._lane_time):
            mates_fenced = self._fence_time[:, slot & ~31 : (slot & ~31) + 32]
            heard = mates_fenced * (mates_fenced <= self._lane_time[slot])
            warp = np.maximum(self._lane_time_at_fence[:, slot], heard)
        return Release(
            self.first_block + block,
            thread,
            time,
            self._fence_time[:, slot].tolist(),
            self._block_time_at_fence[:, slot].tolist(),
            warp,
            self._fences_behind_barrier.get(block),
        )

    def pass_atomic(
        self,
        memory: Hashable,
        slots: np.ndarray,
        places: np.ndarray,
        changes: np.ndarray,
        looks: bool,
        time: int,
    ) -> None:
        """Each lane learns what was released at its location, if it `looks` at the result.

        Then it releases what it has fenced.
        """
        blocks = slots // self._block_slots
        # A fence by any thread of the block may reach this one through a barrier.
        releasing = changes & self._has_fenced[blocks]
        if not releasing.any() and memory not in self.handovers.channels:
            return
        lanes = zip(*(a.tolist() for a in (slots, blocks, places, releasing)), strict=True)
        for slot, block, place, releases in lanes:
            known = self.knowledge[slot]
            learnt = self.handovers.acquire(memory, place, known)
            if looks and learnt is not known:
                self.knowledge[slot] = learnt
                self._blocks_that_learnt.add(block)
            if releases:
                self.handovers.release(memory, place, learnt, self._release(slot, time))
