"""Keeps every thread's variables while a kernel with a breakpoint runs, and stops one thread."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from cudalearn.sim.engine.run import Run
from cudalearn.sim.geometry import THREAD_BITS
from cudalearn.sim.ir.debugging import ArrayValue, Call, Halt, Prompt, Variable
from cudalearn.sim.ir.program import Op, locate

_Scope = tuple[int, Call]
"""With the depth of recursion."""


class _Values:
    """What one assignment last gave each slot, and when."""

    def __init__(self, operands: list[np.ndarray], slots: int) -> None:
        self.operands = [np.zeros(slots, values.dtype) for values in operands]
        self.times = np.zeros(slots, np.int64)


def _nesting(scope: _Scope) -> tuple[int, int]:
    return scope[0], len(scope[1].callers)


class Breakpoints:
    def __init__(self, run: Run) -> None:
        self._run, self._time = run, 0
        self._held: defaultdict[_Scope, dict[Variable, _Values]] = defaultdict(dict)
        self._scope: Any = None
        self._stepping: tuple[int, Prompt, _Scope | None] | None = None
        """The thread to stop at its next line, and the scope that this may not lie deeper than."""
        self._last_stop: Any = None

    def hear(self, op: Op, depth: int, slots: np.ndarray, operands: list[np.ndarray]) -> None:
        self._time += 1
        if op.name == "enter":
            for values in self._held[depth, op.detail].values():
                values.times[slots] = 0
        elif op.name == "variable":
            self._assign(self._held[depth, op.detail.call], op.detail, slots, operands)
        elif op.name == "line":
            self._scope = depth, op.detail
            self._step(op, slots)
        elif self._stepping is None:
            self._stop(op, op.detail, int(slots[0]), len(slots))

    def _assign(
        self,
        held: dict[Variable, _Values],
        variable: Variable,
        slots: np.ndarray,
        operands: list[np.ndarray],
    ) -> None:
        if variable not in held:
            held[variable] = _Values(operands, self._run.machine.row_words)
        held[variable].times[slots] = self._time
        for kept, values in zip(held[variable].operands, operands, strict=True):
            kept[slots] = values

    def _step(self, op: Op, slots: np.ndarray) -> None:
        if self._stepping is None:
            return
        tag, prompt, outer = self._stepping
        block, thread = divmod(tag, 1 << THREAD_BITS)
        slot = (block - self._run.machine.first_block) * self._run.block_slots + thread
        if slot < 0:
            self._stepping = None
        elif slot in slots and (outer is None or _nesting(self._scope) <= _nesting(outer)):
            # One line may begin several times, as when a call returns to it.
            site, ops = self._last_stop
            if op.site != site or op in ops:
                self._stop(op, prompt, slot, 1)
            else:
                ops.add(op)

    def _stop(self, op: Op, prompt: Prompt, slot: int, lanes: int) -> None:
        run, tag = self._run, self._run.tag(slot)
        held = sorted(self._held[self._scope].items(), key=lambda item: item[1].times[slot])
        variables = {
            variable.name: variable.assemble(
                (x[slot] for x in values.operands), partial(self._view, slot)
            )
            for variable, values in held
            if values.times[slot]
        }
        grid, block = run.record.grid, run.record.block
        block_number, thread = divmod(tag, 1 << THREAD_BITS)
        position: dict[str, tuple[int, ...]] = {"block_shape": block, "grid_shape": grid}
        for name, number, shape in (
            ("thread_index", thread, block),
            ("block_index", block_number, grid),
        ):
            position[name] = tuple(map(int, np.unravel_index(number, shape, order="F")))
        who = run.reporter.thread(tag, with_block=True)
        who += f", the first of {lanes:,} threads that are here together" * (lanes > 1)
        choice = prompt(Halt(op.site, self._scope[1].function, who, variables, position))
        outer = self._scope if choice == "next" else None
        self._stepping = None if choice == "continue" else (tag, prompt, outer)
        self._last_stop = op.site, {op}

    def _view(self, slot: int, array: ArrayValue) -> np.ndarray | str:
        number, offset = locate(array.address)
        try:
            memory = self._run.arrays.memories[number]
            copy = slot if memory.space == "local" else slot // self._run.block_slots
            data = memory.data[copy * memory.pitch :][: memory.size]
            return np.ndarray(array.shape, array.dtype, data, offset, array.strides).copy()
        except (IndexError, TypeError, ValueError):
            return "<out of bounds>"
