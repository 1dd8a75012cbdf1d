"""Which registers are still needed, and dropping the operations that nothing needs."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.program import Block, End, Meeting, Op, Operand, Register, registers_among


def bits_of(operands: Iterable[Operand]) -> int:
    return reduce(or_, (1 << x.number for x in operands if isinstance(x, Register)), 0)


def read_by(end: End) -> tuple[Operand, ...]:
    return (*end.operands, *end.iterations) if isinstance(end, Meeting) else end.operands


def live_after(block: Block) -> int:
    live = reduce(or_, (successor.live for successor in block.end.successors), 0)
    return live & ~bits_of(block.end.results) if isinstance(block.end, Meeting) else live


def find_live(blocks: list[Block]) -> None:
    written = {}
    for block in blocks:
        read = set(registers_among(read_by(block.end)))
        for op in reversed(block.ops):
            read.difference_update(op.results)
            read.update(registers_among(op.operands))
        block.live = bits_of(read)
        written[block] = bits_of(result for op in block.ops for result in op.results)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live = block.live | live_after(block) & ~written[block]
            changed |= live != block.live
            block.live = live


def drop_unused(blocks: list[Block]) -> set[Register]:
    """Returns the registers that are read."""
    needed = {register for block in blocks for register in registers_among(read_by(block.end))}

    def is_needed(op: Op) -> bool:
        is_removable = operations.is_pure(op.name) or op.name in operations.POSITIONS
        return not is_removable or not needed.isdisjoint(op.results)

    ops, known = [op for block in blocks for op in block.ops], -1
    while known != len(needed):
        known = len(needed)
        for op in filter(is_needed, reversed(ops)):
            needed.update(registers_among(op.operands))
    for block in blocks:
        block.ops = list(filter(is_needed, block.ops))
    return needed
