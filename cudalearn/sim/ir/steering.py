"""Which arrays steer a program: what it reads from them decides an address or a branch."""

from dataclasses import dataclass

from cudalearn.sim.ir import aliasing, tracking
from cudalearn.sim.ir.aliasing import Origin, Origins
from cudalearn.sim.ir.program import Block, Branch, Op, Operand, Program


@dataclass(frozen=True)
class Steering:
    origins: Origins
    arrays: set[Origin]
    accesses: set[Op]
    """Those whose address depends on what was read."""
    branches: set[Block]
    """Those whose way does."""


def analyse(program: Program) -> Steering:
    origins = aliasing.origins_of(program)
    reads = {result: op for op in origins for result in op.results}
    read_for = tracking.spread(program.routines, reads)

    def sources(operands: tuple[Operand, ...]) -> set[Origin]:
        return {array for x in operands for op in read_for[x] for array in origins[op]}

    blocks = (block for routine in program.routines for block in routine.blocks)
    branches = {b for b in blocks if isinstance(b.end, Branch) and sources(b.end.operands)}
    accesses = {op for op in origins if sources(op.operands[:1])}
    arrays = sources(
        (*(op.operands[0] for op in accesses), *(block.end.operands[0] for block in branches))
    )
    known = -1
    while known != len(arrays):
        known = len(arrays)
        for op in (op for op in origins if op.name != "load" and origins[op] & arrays):
            arrays |= sources(op.operands[1:])
    return Steering(origins, arrays, accesses, branches)
