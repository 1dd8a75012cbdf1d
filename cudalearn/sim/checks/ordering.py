"""What the threads of a batch know of each other's past, from barriers and fences.

Time is the number of accesses that the race check has seen in this launch.
"""

from typing import TYPE_CHECKING

import numpy as np

from cudalearn.sim.checks.handovers import Knowledge, Release, merged

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access
    from cudalearn.sim.engine.batch import Batch

_LANE = np.arange(32, dtype=np.uint32)
_BLOCK_WIDE, _DEVICE_WIDE = 0, 1


class Order:
    def __init__(self, batch: "Batch") -> None:
        launch, layout = batch.launch, batch.layout
        self._sites, self._layout, self._first_block = launch.event_sites, layout, batch.first_block
        self.start = self.now
        self.grid_time = 0
        self.block_time = np.zeros(layout.blocks, np.int64)
        """Each block's threads have seen all that the block did up to this time."""
        rows = layout.width if "syncwarp" in launch.program.features else 0
        self.lane_time = np.zeros((rows, 32), np.int32)
        """Slot s has seen what lane k of its warp did up to time [s, k]."""
        self.handovers = launch.handovers
        if self.handovers is not None:
            nothing: Knowledge = {}
            self.knowledge = [nothing] * layout.width
            self._blocks_that_learnt: set[int] = set()
            self._fence_time = np.zeros((2, layout.width), np.int64)
            self._block_time_at_fence = np.zeros((2, layout.width), np.int64)
            self._lane_time_at_fence = np.zeros((2, rows, 32), np.int32)
            self._fences_behind_barrier: dict[int, np.ndarray] = {}

    @property
    def now(self) -> int:
        return len(self._sites) - 1

    def pass_barrier(self, blocks: np.ndarray, whole_grid: bool) -> None:
        self.block_time[blocks] = self.now
        if whole_grid:
            self.grid_time = self.now
        if self.handovers is None:
            return
        size = self._layout.block_slots
        fences = self._fence_time.reshape(2, -1, size)
        for block in np.flatnonzero(blocks & fences[_BLOCK_WIDE].any(axis=1)).tolist():
            self._fences_behind_barrier[block] = fences[:, block].copy()
        for block in [block for block in self._blocks_that_learnt if blocks[block]]:
            span = slice(block * size, (block + 1) * size)
            self.knowledge[span] = [merged(self.knowledge[span])] * size
            self._blocks_that_learnt.remove(block)

    def pass_syncwarp(self, slots: np.ndarray, members: np.ndarray) -> None:
        if (members == 0xFFFFFFFF).all():
            self.lane_time[slots] = self.now
        else:
            for mask in np.unique(members):
                inside = (mask >> _LANE & 1).astype(np.bool_)
                group = np.sort(slots[members == mask]).reshape(-1, inside.sum())
                joint = self.lane_time[group].max(axis=1, keepdims=True)
                self.lane_time[group] = np.where(inside, self.now, joint)
        if self.handovers is not None and self._blocks_that_learnt:
            groups: dict[tuple[int, int], list[int]] = {}
            for slot, mask in zip(slots.tolist(), members.tolist(), strict=True):
                groups.setdefault((slot >> 5, mask), []).append(slot)
            for mates in groups.values():
                joint_knowledge = merged([self.knowledge[slot] for slot in mates])
                for slot in mates:
                    self.knowledge[slot] = joint_knowledge

    def pass_fence(self, slots: np.ndarray, device_wide: bool) -> None:
        if self.handovers is None:
            return
        scopes = slice(0, 1 + device_wide)
        self._fence_time[scopes, slots] = self.now
        self._block_time_at_fence[scopes, slots] = self.block_time[self._layout.block_of[slots]]
        if len(self.lane_time):
            self._lane_time_at_fence[scopes, slots] = self.lane_time[slots]

    def _release(self, slot: int) -> Release:
        block, thread = divmod(slot, self._layout.block_slots)
        warp = None
        if len(self.lane_time):
            mates_fenced = self._fence_time[:, slot & ~31 : (slot & ~31) + 32]
            heard = mates_fenced * (mates_fenced <= self.lane_time[slot])
            warp = np.maximum(self._lane_time_at_fence[:, slot], heard)
        return Release(
            self._first_block + block,
            thread,
            self.now,
            self._fence_time[:, slot].tolist(),
            self._block_time_at_fence[:, slot].tolist(),
            warp,
            self._fences_behind_barrier.get(block),
        )

    def pass_atomic(self, access: "Access", looks: bool) -> None:
        """Each lane learns what was released at its location, if it `looks` at the result.

        Then it releases what it has fenced.
        """
        if self.handovers is None:
            return
        assert access.changes is not None
        slots, memory = access.lanes.slots, access.array.memory
        # A fence by any thread of the block may reach this one through a barrier.
        fenced = self._fence_time[_BLOCK_WIDE].reshape(self._layout.blocks, -1).any(axis=1)
        blocks = self._layout.blocks_of(access.lanes)
        releasing = access.changes & fenced[blocks]
        space = (id(memory), self._first_block if memory.pitch else 0)
        if not releasing.any() and space not in self.handovers.channels:
            return
        lanes = zip(*(a.tolist() for a in (slots, blocks, access.places, releasing)), strict=True)
        for slot, block, place, releases in lanes:
            known = self.knowledge[slot]
            learnt = self.handovers.acquire(space, place, known)
            if looks and learnt is not known:
                self.knowledge[slot] = learnt
                self._blocks_that_learnt.add(block)
            if releases:
                self.handovers.release(space, place, learnt, self._release(slot))


def fence(device_wide: bool, batch: "Batch") -> None:
    batch.order.pass_fence(batch.lanes.slots, device_wide)
