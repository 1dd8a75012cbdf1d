"""Consecutive blocks of a launch that advance together."""

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from cudalearn.sim.checks.ordering import Order
from cudalearn.sim.engine.geometry import THREAD_BITS, Layout, index_name
from cudalearn.sim.engine.lanes import Lanes
from cudalearn.sim.findings import Site
from cudalearn.sim.program import Block, Value
from cudalearn.sim.records import Step, Touch

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access
    from cudalearn.sim.engine.launch import Launch

_MOST_TRACED = 300_000


class Abort(Exception):  # noqa: N818
    """Ends a launch that cannot go on. The finding has been recorded."""


class Batch:
    def __init__(self, launch: "Launch", layout: Layout, first_block: int) -> None:
        self.launch, self.layout, self.first_block = launch, layout, first_block
        self.first_tag = first_block << THREAD_BITS
        self.lanes = layout.everyone
        self.alive = layout.everyone.spread(np.ones(layout.everyone.count, np.bool_))
        self.living = layout.everyone.count
        self.order = Order(self)
        self.strays: list[Any] = [None]
        self.warp_runs: Counter[Block] = Counter()
        self.lane_runs: Counter[Block] = Counter()
        self.depth = 0

    @cached_property
    def _block_index(self) -> tuple[Value, ...]:
        return self.layout.block_index(self.launch.record.grid, self.first_block)

    def thread_index(self) -> Value:
        lanes = self.lanes
        return lanes.derived("threadIdx", lambda: lanes.pick(self.layout.thread_index))

    def block_index(self) -> Value:
        return self.lanes.pick(self._block_index)

    def block_shape(self) -> Value:
        return tuple(map(np.int32, self.launch.record.block))

    def grid_shape(self) -> Value:
        return tuple(map(np.int32, self.launch.record.grid))

    def lane_index(self) -> Value:
        return (self.lanes.slots & 31).astype(np.int32)

    def grid_position(self, axes: int) -> Value:
        places = zip(self.block_index(), self.launch.record.block, self.thread_index(), strict=True)
        found = tuple(
            block * np.int64(size) + thread for block, size, thread in list(places)[:axes]
        )
        return found if axes > 1 else found[0]

    def grid_size(self, axes: int) -> Value:
        record = self.launch.record
        found = tuple(np.int64(g * b) for g, b in zip(record.grid, record.block, strict=True))
        return found[:axes] if axes > 1 else found[0]

    def retire(self, lanes: Lanes) -> None:
        self.living -= lanes.count
        if self.living:
            self.alive[lanes.slots] = False

    def tag(self, slot: int) -> int:
        block, thread = divmod(int(slot), self.layout.block_slots)
        return self.first_tag + (block << THREAD_BITS | thread)

    def thread_name(self, tag: int, with_block: bool = False) -> str:
        name = f"thread {index_name(tag % (1 << THREAD_BITS), self.launch.record.block)}"
        return f"{name} of {self.block_name(tag)}" if with_block else name

    def block_name(self, tag: int) -> str:
        return f"block {index_name(tag >> THREAD_BITS, self.launch.record.grid)}"

    def whereabouts(self, tag: int | None = None) -> str:
        block = "" if tag is None else f", {self.block_name(tag)}"
        return f"(kernel `{self.launch.program.name}`{block})"

    def abort(self, kind: str, site: Site, message: str) -> NoReturn:
        self.launch.report(kind, "error", site, message)
        raise Abort

    def _threads(self, lanes: Lanes) -> tuple[np.ndarray, np.ndarray]:
        return self.layout.blocks_of(lanes) + self.first_block, lanes.pick(self.layout.thread_of)

    def trace_access(self, access: "Access", dtype: np.dtype[Any]) -> None:
        launch, record = self.launch, self.launch.record
        launch.traced_accesses += access.lanes.count
        if record.touches is None or launch.traced_accesses > _MOST_TRACED:
            record.touches = record.steps = None
            return
        blocks, threads = self._threads(access.lanes)
        places, offsets = access.places, access.offset(slice(None))
        if (width := access.size // dtype.itemsize) > 1:
            blocks, threads = np.repeat(blocks, width), np.repeat(threads, width)
            places = np.add.outer(places * width, np.arange(width)).ravel()
            offsets = np.add.outer(offsets, np.arange(width) * dtype.itemsize).ravel()
        values = access.array.memory.as_type(dtype).take(places)
        layout = access.array.layout
        record.touches.append(
            Touch(access.site, access.kind, layout, blocks, threads, offsets, values, access.size)
        )

    def trace_step(self, block: Block) -> None:
        launch, record = self.launch, self.launch.record
        launch.traced_steps += max(self.lanes.count, 32)
        if record.steps is None or record.touches is None or launch.traced_steps > _MOST_TRACED:
            record.steps = None
        elif sites := tuple(dict.fromkeys(site for site, _ in block.costs)):
            record.steps.append(Step(sites, *self._threads(self.lanes), len(record.touches)))
