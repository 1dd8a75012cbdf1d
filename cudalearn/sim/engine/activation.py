"""A routine's frame, and Python's view of the lanes and registers in it."""

from collections.abc import Sequence

import numpy as np

from cudalearn.sim.checks.patterns import Pattern
from cudalearn.sim.engine.compiler.executable import CompiledRoutine
from cudalearn.sim.engine.machine.state import NOWHERE, Frame, Machine, Streak
from cudalearn.sim.ir.operations import bits_type
from cudalearn.sim.ir.program import Operand, Type
from cudalearn.sim.native.subset import Tables, address, words


def lane_flags(masks: np.ndarray) -> np.ndarray:
    """32 for each mask."""
    return np.unpackbits(masks.astype("<u4").view(np.uint8), bitorder="little").view(np.bool_)


def from_words(values: np.ndarray, dtype: Type) -> np.ndarray:
    return values.astype(bits_type(dtype)).view(dtype)


class Activation:
    def __init__(self, compiled: CompiledRoutine, machine: Machine, is_kernel: bool) -> None:
        self.compiled, self.plan = compiled, compiled.plan
        plan, warps, ranks = self.plan, machine.batch_warps, len(self.plan.first_steps)
        self.frame = frame = Frame(*compiled.addresses, is_kernel, at=-1, earliest=NOWHERE)
        self.rows = np.empty((plan.row_count, machine.row_words), np.int64)
        frame.rows = address(self.rows)
        self.tables = Tables(
            frame,
            uniforms=len(plan.uniforms) + 1,
            warps=warps,
            masks=warps,
            chosen=warps,
            waiting=ranks * warps,
            is_waiting=ranks,
            parked=ranks * warps,
            lanes_parked=ranks,
            streaks=len(plan.loops) * words(Streak),
            patterns=plan.pattern_count * words(Pattern),
            reported=len(plan.steps),
            arrays_met=len(plan.steps),
            muted=plan.check_count,
            warp_runs=ranks,
            lane_runs=ranks,
        )
        self._warps = warps

    def _running(self, table: str) -> np.ndarray:
        return self.tables[table][: self.frame.count]

    def slots(self) -> np.ndarray:
        """Of the lanes that are running."""
        places = np.flatnonzero(lane_flags(self._running("masks")))
        return self._running("warps")[places >> 5] * 32 + (places & 31)

    def changes(self) -> np.ndarray:
        """For each of those, whether its last access changed memory."""
        return lane_flags(self._running("chosen"))[lane_flags(self._running("masks"))]

    def parked_before(self, rank: int) -> np.ndarray:
        return np.flatnonzero(lane_flags(self.tables["parked"].reshape(-1, self._warps)[rank]))

    def read(self, step: int, operands: Sequence[Operand], slots: np.ndarray) -> list[np.ndarray]:
        rows = zip(self.plan.step_rows[step], operands, strict=False)
        return [from_words(self.rows[row][slots], operand.dtype) for row, operand in rows]

    def write(self, rows: Sequence[int], slots: np.ndarray, values: Sequence[np.ndarray]) -> None:
        for row, value in zip(rows, values, strict=True):
            self.rows[row].view(np.uint64)[slots] = value.view(bits_type(value.dtype))

    def start_with(self, caller: "Activation") -> None:
        """Puts the caller's running lanes at the first block."""
        self.tables["waiting"][caller._running("warps")] = caller._running("masks")
        self.tables["is_waiting"][0] = self.frame.blocks_waiting = 1
        self.frame.earliest = 0
