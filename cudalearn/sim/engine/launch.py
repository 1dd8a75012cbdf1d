"""One launch of a program: its memory, its batches and what it found."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import prod

import numpy as np

from cudalearn.sim.allocation import Allocation, Window
from cudalearn.sim.checks.handovers import Handovers
from cudalearn.sim.checks.races import Shadow
from cudalearn.sim.engine import views
from cudalearn.sim.engine.batch import Abort, Batch
from cudalearn.sim.engine.geometry import Layout
from cudalearn.sim.engine.memory import Array, Memory
from cudalearn.sim.engine.progress import Progress
from cudalearn.sim.engine.scheduler import Scheduler
from cudalearn.sim.findings import Finding, Severity, Site
from cudalearn.sim.gpus import SIMULATED
from cudalearn.sim.occupancy import resident_blocks
from cudalearn.sim.program import AccessKind, Declared, Program, Value
from cudalearn.sim.records import ArrayLayout, LaunchRecord

BATCH_SLOTS = 32768
_BATCH_SCRATCH_BYTES = 2**23


class Launch:
    """`arguments` are numbers, `Window`s and tuples of them; `captured` maps captured arrays."""

    def __init__(
        self,
        program: Program,
        record: LaunchRecord,
        arguments: Sequence[Value],
        captured: dict[Declared, Window],
        dynamic_bytes: int,
        loop_steps: int | None,
    ) -> None:
        self.program, self.record = program, record
        self.loop_steps = loop_steps
        """None leaves the limit to `limits`."""
        self.batch_blocks = self._blocks_per_batch()
        self.arrays: list[Array] = []
        self.globals: dict[Allocation, Memory] = {}
        self._scratch: list[Memory] = []
        self._dynamic_bytes = dynamic_bytes
        self._dynamic = self._new_scratch("shared", dynamic_bytes or 1)
        self.declared_views = [self._declare(array, captured) for array in program.arrays]
        named = zip(program.parameter_names, arguments, program.parameter_uses, strict=True)
        self._arguments = [self._bind(*parameter) for parameter in named]
        self.event_sites: list[Site] = [program.site] * 2
        """The line of each access that the race check has seen, by time. Time starts at 1."""
        self.handovers = Handovers() if {"fence", "atomic"} <= program.features else None
        self.memory_version = 0
        self.traced_accesses = self.traced_steps = 0
        self.progress = Progress(program.name, prod(record.grid))
        self._reported: set[Hashable] = set()

    def _blocks_per_batch(self) -> int:
        record, threads = self.record, prod(self.record.block)
        if self.program.features & {"grid barrier", "polling"}:
            # Blocks that wait for each other must run together, as many as a GPU would hold.
            wanted = resident_blocks(SIMULATED, threads, record.shared_bytes)
        else:
            slots = -(-threads // 32) * 32
            scratch = record.shared_bytes + slots * self.program.static_bytes("local")
            wanted = max(1, min(BATCH_SLOTS // slots, _BATCH_SCRATCH_BYTES // (scratch or 1)))
        return min(wanted, prod(record.grid))

    def _new_scratch(self, space: str, size: int) -> Memory:
        if space == "shared":
            memory = Memory.scratch("shared", size, self.batch_blocks)
        else:
            slots = -(-prod(self.record.block) // 32) * 32
            memory = Memory.scratch("local", size, self.batch_blocks * slots)
        self._scratch.append(memory)
        return memory

    def _add(
        self,
        layout: ArrayLayout,
        memory: Memory,
        uses: set[AccessKind],
        may_be_misaligned: bool = False,
    ) -> views.View:
        memory.uses |= uses
        self.arrays.append(Array(layout, memory, may_be_misaligned))
        return views.whole(len(self.arrays) - 1, layout.offset, layout.shape, layout.strides)

    def _declare(self, array: Declared, captured: dict[Declared, Window]) -> Value:
        if array.space == "global":
            return self._bind(array.name, captured[array], array.uses)
        itemsize = array.dtype.itemsize
        shape = (self._dynamic_bytes // itemsize,) if array.shape is None else array.shape
        if array.space == "constant":
            memory = Memory("constant", array.source.reshape(-1).view(np.uint8), None)
        elif array.shape is None:
            memory = self._dynamic
        else:
            memory = self._new_scratch(array.space, prod(shape) * itemsize)
        strides = views.contiguous_strides(shape, itemsize)
        layout = ArrayLayout(array.name, array.space, array.dtype, shape, strides)
        return self._add(layout, memory, array.uses, self._may_be_misaligned(array))

    def _may_be_misaligned(self, array: Declared) -> bool:
        """The compiler packs static shared arrays in any order, each aligned only as it asks."""
        if array.space != "shared" or array.shape is None or array.alignment >= 16:
            return False
        return any(
            prod(other.shape) * other.dtype.itemsize % 16
            for other in self.program.arrays
            if other is not array and other.space == "shared" and other.shape is not None
        )

    def _bind(self, name: str, value: Value, uses: set[AccessKind]) -> Value:
        if isinstance(value, tuple):
            return tuple(self._bind(f"{name}[{k}]", part, uses) for k, part in enumerate(value))
        if not isinstance(value, Window):
            return value
        allocation = value.allocation
        if allocation not in self.globals:
            self.globals[allocation] = Memory("global", allocation.data, allocation.unwritten)
        layout = ArrayLayout(name, "global", value.dtype, value.shape, value.strides, value.offset)
        return self._add(layout, self.globals[allocation], uses)

    def is_new(self, *key: Hashable) -> bool:
        """Whether this is the first time of asking: one mistake gets one finding."""
        new = key not in self._reported
        self._reported.add(key)
        return new

    def report(self, kind: str, severity: Severity, site: Site, message: str) -> None:
        if self.is_new(kind, severity, site):
            self.record.findings.append(Finding(kind, severity, site, message))

    def run(self) -> None:
        for memory in (*self.globals.values(), *self._scratch):
            can_conflict = "store" in memory.uses or memory.uses == {"load", "atomic"}
            if can_conflict and memory.space != "local":
                memory.shadow = Shadow(memory, self.program.features)
        try:
            with np.errstate(all="ignore"), suppress(Abort):
                self._run_batches()
                self.record.finished = True
        finally:
            self.progress.clear()
            for advice in self.program.advice:
                if self.record.lines.get(advice.site):
                    self.report(advice.kind, advice.severity, advice.site, advice.message)
            for array in self.arrays:
                array.memory.shadow = None

    def _run_batches(self) -> None:
        total, layout = prod(self.record.grid), Layout(self.record.block, self.batch_blocks)
        for first in range(0, total, self.batch_blocks):
            if total - first < self.batch_blocks:
                layout = Layout(self.record.block, total - first)
            for memory in self._scratch:
                memory.wipe()
            batch = Batch(self, layout, first)
            try:
                Scheduler(batch, self.program.main, self._arguments).run()
            finally:
                self._add_costs(batch)
            self.progress.done += layout.blocks

    def _add_costs(self, batch: Batch) -> None:
        for block, lanes in batch.lane_runs.items():
            for (site, name), count in block.costs.items():
                runs = batch.warp_runs[block] if name == "warp_instructions" else lanes
                self.record.lines[site][name] += count * runs
