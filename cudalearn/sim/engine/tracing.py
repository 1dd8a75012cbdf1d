"""Follows one block of a launch, line by line."""

from dataclasses import replace

import numpy as np

from cudalearn.sim.checks.reporter import Abort
from cudalearn.sim.engine.run import Run
from cudalearn.sim.geometry import THREAD_BITS
from cudalearn.sim.ir.program import Meeting, Op
from cudalearn.sim.records import Assignment, BlockTrace, Step, Touch

MOST_STEPS = 2000
_MOST_VALUES = 600_000


class BlockTracer:
    def __init__(self, run: Run, block: int) -> None:
        self.trace = BlockTrace(run.arrays.layouts)
        self._run, self._block = run, block
        ends = (part.end for part in run.program.routines[0].blocks)
        self._barriers = {e.site for e in ends if isinstance(e, Meeting) and e.scope != "warp"}
        self._values = self._findings_seen = 0
        self._arguments: list[Assignment] | None = None
        """Of a function that has been entered, until its first line."""
        self._ops_of_step: set[Op] = set()

    def hear(self, op: Op, depth: int, slots: np.ndarray, operands: list[np.ndarray]) -> None:
        run = self._run
        place = self._block - run.machine.first_block
        self.place_findings()
        if place < 0:
            raise Abort
        run.machine.traces_accesses = place < run.machine.blocks
        own = slots // run.block_slots == place
        if not len(threads := slots[own] % run.block_slots):
            return
        if op.name == "enter":
            self._arguments = []
        elif op.name == "line":
            self._begin_line(op, depth, threads)
        elif op.name == "variable":
            made = self.trace.steps[-1].assignments if self._arguments is None else self._arguments
            made.append(Assignment(op.detail, threads, [values[own] for values in operands]))
            self._values += len(threads)

    def _begin_line(self, op: Op, depth: int, threads: np.ndarray) -> None:
        steps, call, arguments = self.trace.steps, (depth, op.detail), self._arguments
        is_same_line = steps and (steps[-1].site, steps[-1].call) == (op.site, call)
        goes_on = is_same_line and op not in self._ops_of_step and arguments is None
        if not (goes_on and np.array_equal(steps[-1].threads, threads)):
            if len(steps) == MOST_STEPS or self._values > _MOST_VALUES:
                self.trace.is_cut = True
                raise Abort
            steps.append(
                Step(op.site, call, threads, arguments is not None, op.site in self._barriers)
            )
            steps[-1].assignments.extend(arguments or ())
            self._arguments, self._ops_of_step = None, set()
        self._ops_of_step.add(op)

    def note(self, touch: Touch) -> None:
        if (own := touch.blocks == self._block).any():
            lists = (touch.blocks, touch.threads, touch.offsets, touch.values)
            blocks, threads, offsets, values = (each[own] for each in lists)
            kept = replace(touch, blocks=blocks, threads=threads, offsets=offsets, values=values)
            self.trace.steps[-1].touches.append(kept)
            self._values += len(threads)
            # A loop inside a library function begins no line.
            if self._values > 2 * _MOST_VALUES:
                self.trace.is_cut = True
                raise Abort

    def place_findings(self) -> None:
        """Puts each new finding on the block's last run of its line."""
        findings = self._run.record.findings
        for finding in findings[self._findings_seen :]:
            steps = (step for step in reversed(self.trace.steps) if step.site == finding.site)
            is_ours = finding.culprit is None or finding.culprit >> THREAD_BITS == self._block
            if is_ours and finding.severity != "advice" and (step := next(steps, None)):
                step.findings.append(finding)
        self._findings_seen = len(findings)
