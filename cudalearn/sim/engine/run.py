"""One launch of a program: the machine that runs it, and what it has counted."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Window
from cudalearn.sim.checks import races, traffic
from cudalearn.sim.checks.reporter import Reporter
from cudalearn.sim.checks.shadow import Order, Suspect
from cudalearn.sim.engine.activation import Activation
from cudalearn.sim.engine.compiler.executable import executable_of
from cudalearn.sim.engine.machine.state import Event, Machine
from cudalearn.sim.engine.memory import Arrays
from cudalearn.sim.geometry import THREAD_BITS, block_slots, thread_indices
from cudalearn.sim.gpus import SIMULATED
from cudalearn.sim.ir.operations import to_bits
from cudalearn.sim.ir.program import Declared, Program, Routine
from cudalearn.sim.limits import limits
from cudalearn.sim.native.subset import ROW_GAP, Tables, address, words
from cudalearn.sim.occupancy import resident_blocks
from cudalearn.sim.records import COUNTERS, LaunchRecord

BATCH_SLOTS = 4096
"""A batch's registers and shared memory should stay in the processor's cache."""
FUEL = 16384
"""The machine returns to Python after this many runs of a block by a warp."""
_BATCH_SCRATCH_BYTES = 2**23
_MOST_SUSPECTS = 2**20


def _blocks_per_batch(program: Program, record: LaunchRecord) -> int:
    if program.features & {"grid barrier", "polling"}:
        # Blocks that wait for each other must run together, as many as a GPU would hold.
        wanted = resident_blocks(SIMULATED, record.block_threads, record.shared_bytes)
    else:
        slots = block_slots(record.block)
        scratch = record.shared_bytes + slots * program.static_bytes("local")
        wanted = max(1, min(BATCH_SLOTS // slots, _BATCH_SCRATCH_BYTES // (scratch or 1)))
    return min(wanted, prod(record.grid))


class Run:
    """`arguments` has a NumPy scalar or a `Window` for each of the program's parameters."""

    def __init__(
        self,
        program: Program,
        record: LaunchRecord,
        arguments: Sequence[Any],
        captured: dict[Declared, Window],
        dynamic_bytes: int,
        loop_steps: int | None,
    ) -> None:
        self.program, self.record, self.executable = program, record, executable_of(program)
        self.has_own_loop_limit = loop_steps is not None
        self.block_slots, blocks = block_slots(record.block), _blocks_per_batch(program, record)
        self.arrays = Arrays(program, dynamic_bytes, blocks, blocks * self.block_slots)
        self.reporter = Reporter(program, record, self.arrays.layouts)
        self._build_machine(blocks, dynamic_bytes)
        self._build_order(blocks)
        self.machine.loop_steps = min(int(loop_steps or limits.loop_steps), 2**62)
        self.activations: dict[tuple[Routine, int], Activation] = {}
        self.kernel = self.activation(program.routines[0], depth=0)
        for array in program.arrays:
            if array.space == "global":
                self.arrays.bind(array.name, captured[array], array.usage)
            else:
                self.arrays.declare(array)
        self._pass(arguments)

    def _build_machine(self, blocks: int, dynamic_bytes: int) -> None:
        record, executable, slots = self.record, self.executable, blocks * self.block_slots
        self.machine = m = Machine(
            block_threads=record.block_threads,
            warps_per_block=self.block_slots // 32,
            total_blocks=prod(record.grid),
            batch_blocks=blocks,
            batch_warps=slots // 32,
            row_words=slots + ROW_GAP,
            hands_over=self.program.hands_over,
            traces_accesses=record.touches is not None,
            fuel=FUEL,
        )
        self.tables = Tables(
            m,
            # A step makes at most two events, but one access may meet up to 64 arrays.
            events=(2 * executable.most_steps + 80) * words(Event),
            shape=7,
            block_of=m.batch_warps,
            block_index=3 * blocks,
            alive=m.batch_warps,
            arrived=m.batch_warps,
            # Spare counters take the costs of zero that follow the last line's.
            counters=(len(executable.numbering.lines) + 1) * len(COUNTERS),
            synchronised=slots * self.program.hands_over,
            table=traffic.SCRATCH_WORDS,
        )
        self.tables["shape"][:] = (*record.block, *record.grid, dynamic_bytes)
        self.evidence = np.zeros((executable.evidence_rows, m.row_words), np.int64)
        self._thread_indices = thread_indices(record.block)
        m.evidence, m.thread_index = address(self.evidence), address(self._thread_indices)

    def _build_order(self, blocks: int) -> None:
        m, program = self.machine, self.program
        m.identity_shift = THREAD_BITS + (m.total_blocks - 1).bit_length()
        self.order = order = Order(
            time_shift=m.identity_shift + len(self.executable.numbering.accesses).bit_length(),
            tag_mask=(1 << m.identity_shift) - 1,
            keeps_all=races.keeps_all(program),
            # Without hand-overs, nothing can clear the first suspect.
            suspects_room=_MOST_SUSPECTS if program.hands_over else 1,
        )
        has_lane_times = "syncwarp" in program.features
        self.times = Tables(
            order, block_time=blocks, lane_time=32 * 32 * m.batch_warps * has_lane_times
        )
        self.suspects = np.empty((1 + order.suspects_room, words(Suspect)), np.int64)
        self.links = np.empty((0, 2), np.int64)
        order.suspects, m.order = address(self.suspects), address(order)

    def _pass(self, arguments: Sequence[Any]) -> None:
        uniforms, slots = self.kernel.tables["uniforms"], self.kernel.plan.uniforms
        for parameter, value in zip(self.program.parameters, arguments, strict=True):
            if parameter.usage is None:
                parts = (value.real, value.imag) if value.dtype.kind == "c" else (value,)
                for register, part in zip(parameter.registers, parts, strict=True):
                    uniforms.view(np.uint64)[slots[register]] = to_bits(part)
                continue
            start = self.arrays.bind(parameter.name, value, parameter.usage)
            members = zip(parameter.registers, (start, *value.shape, *value.strides), strict=True)
            for register, number in members:
                uniforms[slots[register]] = number

    def activation(self, routine: Routine, depth: int) -> Activation:
        if (routine, depth) not in self.activations:
            compiled = self.executable.routines[routine]
            self.activations[routine, depth] = Activation(compiled, self.machine, not depth)
        return self.activations[routine, depth]

    def tag(self, slot: int) -> int:
        block, thread = divmod(int(slot), self.block_slots)
        return (self.machine.first_block + block) << THREAD_BITS | thread

    def add_up(self) -> None:
        """Puts the counters into the record."""
        lines, counters = self.record.lines, self.tables["counters"]
        self.record.lane_exchanges = self.machine.lane_exchanges
        sites, (used,) = list(self.executable.numbering.lines), counters.nonzero()
        for place, total in zip(used.tolist(), counters[used].tolist(), strict=True):
            number, counter = divmod(place, len(COUNTERS))
            lines[sites[number]][COUNTERS[counter]] = total
        for activation in self.activations.values():
            warp_runs, lane_runs = activation.tables["warp_runs"], activation.tables["lane_runs"]
            activation.compiled.earlier_runs += warp_runs
            runs = zip(activation.plan.costs, warp_runs.tolist(), lane_runs.tolist(), strict=True)
            for costs, warps, lanes in runs:
                for site, counts in costs.items() if warps else ():
                    line = lines[site]
                    for name, count in counts:
                        times = warps if name == "warp_instructions" else lanes
                        line[name] = line.get(name, 0) + count * times
