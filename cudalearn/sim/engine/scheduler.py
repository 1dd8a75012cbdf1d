"""Decides which lanes run next: always those at the earliest block, unless they must wait."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cudalearn.sim.checks.undefined import Undefined
from cudalearn.sim.engine.barriers import Arrival, Barriers
from cudalearn.sim.engine.lanes import Lanes, Registers, union
from cudalearn.sim.engine.loops import LoopWatch
from cudalearn.sim.engine.warps import Warps
from cudalearn.sim.findings import Site, compose
from cudalearn.sim.program import (
    BATCH,
    Block,
    Branch,
    Exit,
    Loop,
    LoopEdge,
    Meeting,
    Register,
    Return,
    Routine,
    Value,
)

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch

_MAX_DEPTH = 150


class _Parked(NamedTuple):
    loop: Loop
    header: Block
    lanes: Lanes
    stuck_at_version: int | None


class Scheduler:
    def __init__(self, batch: "Batch", routine: Routine, arguments: Iterable[Value]) -> None:
        self.batch, self.blocks, self.everyone = batch, routine.blocks, batch.lanes
        self.registers = Registers()
        for register, value in zip(routine.parameters, arguments, strict=True):
            self.registers.write(register, self.everyone, value, others_need_it=False)
        self.ready: dict[int, list[Lanes]] = {0: [self.everyone]}
        self.parked: list[_Parked] = []
        self.undefined = Undefined(batch)
        self.barriers, self.warps = Barriers(batch), Warps(batch, self.undefined)
        self.loops = LoopWatch(batch, self.registers)
        self.result: Value = None

    def run(self) -> None:
        ready, progress = self.ready, self.batch.launch.progress
        while ready or self._wake():
            rank = min(ready)
            self._step(self.blocks[rank], union(ready.pop(rank), self.everyone))
            progress.tick()

    def _send(self, block: Block, lanes: Lanes) -> None:
        self.ready.setdefault(block.rank, []).append(lanes)

    def _needed_by_others(self) -> int:
        live = 0
        for rank in self.ready:
            live |= self.blocks[rank].live
        for parked in self.parked:
            live |= parked.header.live
        for arrival in (*self.barriers.waiting, *self.warps.waiting):
            live |= arrival.meeting.successors[0].live
        return live

    def _step(self, block: Block, lanes: Lanes) -> None:
        batch, registers = self.batch, self.registers
        batch.lanes = lanes
        batch.trace_step(block)
        batch.warp_runs[block] += lanes.warps
        batch.lane_runs[block] += lanes.count
        values = {BATCH: batch, **block.constants}
        for register in block.inputs:
            values[register] = registers.read(register, lanes)
        follow = self.undefined.follow if self.undefined.marks else None
        for op in block.ops:
            operands = [values[register] for register in op.operands]
            if follow:
                follow(op, operands, lanes)
            values[op.target] = op.function(*operands)
            for register in op.last_uses:
                del values[register]
        if block.outputs:
            needed = 0 if lanes is self.everyone else self._needed_by_others()
            for register in block.outputs:
                registers.write(register, lanes, values[register], bool(needed >> register & 1))
        self._leave(block, lanes, values)

    def _leave(self, block: Block, lanes: Lanes, values: dict[Register, Value]) -> None:
        end = block.end
        if type(end) is Branch:
            self._branch(end, lanes, values[end.operands[0]])
        elif type(end) is LoopEdge:
            self._go_round(end, lanes)
        elif type(end) is Meeting:
            arrival = Arrival(end, lanes, tuple(values[register] for register in end.operands))
            if end.scope == "warp":
                self.warps.arrive(arrival)
                self._resume(self.warps.release())
            else:
                self.barriers.waiting.append(arrival)
        elif type(end) is Exit:
            self._exit(end, lanes)
        elif type(end) is Return:
            self.result = lanes.overlay(self.result, values[end.operands[0]])
        else:
            self._send(end.successors[0], lanes)

    def _branch(self, end: Branch, lanes: Lanes, condition: Value) -> None:
        yes, no = end.successors
        counters = self.batch.launch.record.lines[end.site]
        counters["branches"] += lanes.warps
        taken = np.count_nonzero(condition) if type(condition) is np.ndarray else -int(condition)
        if taken in (0, -1, lanes.count):
            self._send(yes if taken else no, lanes)
            return
        some, others = lanes.where(condition), lanes.where(~condition)
        counters["divergent_branches"] += some.warps + others.warps - lanes.warps
        self._send(yes, some)
        self._send(no, others)

    def _go_round(self, end: LoopEdge, lanes: Lanes) -> None:
        header, loop = end.successors[0], end.loop
        assert loop is not None
        if end.entering:
            self.loops.enter(loop)
        elif (verdict := self.loops.turn(loop, lanes)) != "go on":
            stuck_at = self.batch.launch.memory_version if verdict == "stuck" else None
            self.parked.append(_Parked(loop, header, lanes, stuck_at))
            return
        self._send(header, lanes)

    def _exit(self, end: Exit, lanes: Lanes) -> None:
        batch = self.batch
        if end.exception is not None:
            raise end.exception(batch.thread_name(batch.tag(lanes.slots[0]), with_block=True))
        batch.retire(lanes)
        if self.warps.waiting and batch.living:
            self._resume(self.warps.release())

    def _resume(self, released: Iterable[tuple[Arrival, Value]]) -> None:
        arrivals = list(released)
        for arrival, _ in arrivals:
            self._send(arrival.meeting.successors[0], arrival.lanes)
        for arrival, result in arrivals:
            meeting, lanes = arrival.meeting, arrival.lanes
            if meeting.successors[0].live >> meeting.target & 1:
                self.registers.write(meeting.target, lanes, result, lanes is not self.everyone)

    def _wake(self) -> bool:
        """Nothing can run, so judge the barriers and give parked lanes another turn."""
        self._resume(self.barriers.release())
        version = self.batch.launch.memory_version
        if self.ready or any(parked.stuck_at_version != version for parked in self.parked):
            for parked in self.parked:
                self._send(parked.header, parked.lanes)
            self.parked = []
            return True
        if self.parked:
            self.loops.refuse_stuck(self.parked[0].loop, self.parked[0].lanes)
        if self.warps.waiting:
            self.warps.refuse_deadlock()
        if self.barriers.waiting:
            self.barriers.refuse_deadlock()
        return False


def call(routine: Routine, site: Site, batch: "Batch", *arguments: Value) -> Value:
    """Runs a recursive function to its end for the active lanes."""
    lanes = batch.lanes
    if batch.depth >= _MAX_DEPTH:
        message = compose(
            f"Recursion is more than {_MAX_DEPTH} calls deep {batch.whereabouts()}",
            [("", site)],
            "Check that it can stop. A GPU thread's stack is small too: prefer a loop.",
        )
        batch.abort("limit", site, message)
    batch.depth += 1
    frame = Scheduler(batch, routine, arguments)
    frame.run()
    batch.depth -= 1
    batch.lanes = lanes
    return lanes.pick(frame.result)
