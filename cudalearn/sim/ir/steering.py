"""Which arrays steer a program: what it reads from them decides an address or a branch."""

from dataclasses import dataclass

from cudalearn.sim.ir import aliasing, tracking
from cudalearn.sim.ir.aliasing import Origin, Origins
from cudalearn.sim.ir.program import Block, Branch, Op, Operand, Parameter, Program


@dataclass(frozen=True)
class Steering:
    origins: Origins
    arrays: set[Origin]
    accesses: set[Op]
    """Those whose address depends on what was read."""
    branches: set[Block]
    """Those whose way does."""
    numbers: set[Parameter]
    """The parameters, other than arrays, that may decide either, or how long it sleeps."""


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
    return Steering(origins, arrays, accesses, branches, _numbers(program, origins, arrays))


def _numbers(program: Program, origins: Origins, steering: set[Origin]) -> set[Parameter]:
    given = {r: p for p in program.parameters if p.usage is None for r in p.registers}
    reached, deciding = tracking.spread(program.routines, given), list[Operand]()
    for block in (block for routine in program.routines for block in routine.blocks):
        deciding += block.end.operands
        for op in (op for op in block.ops if op in origins or op.name == "sleep"):
            deciding += op.operands if origins.get(op, set()) & steering else op.operands[:1]
    return {parameter for operand in deciding for parameter in reached[operand]}
