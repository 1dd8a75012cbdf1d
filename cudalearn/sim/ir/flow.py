"""Finishes a routine: puts its blocks in running order, and prepares its loops and checks."""

from collections import Counter

from cudalearn.sim.ir import graph, liveness, loops, undefined
from cudalearn.sim.ir.builder import Builder
from cudalearn.sim.ir.program import Block, End, Op, Program, Routine, registers_among


class TangledLoopError(Exception):
    """A loop can be entered in two places."""


def finish(builder: Builder, routine: Routine, program: Program) -> None:
    """The order is topological, with each loop's body together and its latch last.

    Lanes that took different ways through a loop's body then meet again in every iteration.
    """
    blocks = graph.reachable([builder.entry])
    used = liveness.drop_unused(blocks)
    for op in (op for block in blocks for op in block.ops if op.name == "atomic"):
        op.detail.result_is_used = op.results[0] in used
    bodies = graph.loop_bodies(blocks)
    if loops.prepare(builder, bodies):
        program.features.add("polling")
    ordered = _order(builder.entry, set(graph.reachable([builder.entry])), bodies)
    routine.blocks = _join_straight_lines(ordered)
    undefined.follow_shuffles(builder, routine)
    liveness.find_live(routine.blocks)
    _clear_unset(routine)
    for rank, block in enumerate(routine.blocks):
        block.rank = rank


def _order(entry: Block, region: set[Block], bodies: graph.Bodies) -> list[Block]:
    """Orders the whole routine or one loop's body, with each loop inside it taken as one unit."""
    unit_of = {block: block for block in region}
    inner = [header for header in bodies if header in region and header is not entry]
    for header in sorted(inner, key=lambda header: len(bodies[header])):
        unit_of.update(dict.fromkeys(bodies[header], header))
    following: dict[Block, set[Block]] = {unit: set() for unit in unit_of.values()}
    for block in region:
        following[unit_of[block]].update(
            unit_of[successor]
            for successor in block.end.successors
            if successor in region
            and successor is not entry
            and unit_of[successor] is not unit_of[block]
        )
    waiting = Counter(successor for successors in following.values() for successor in successors)
    ordered, free = [], [entry]
    while free:
        free.sort(key=lambda block: (block.position, block.serial))
        unit = free.pop(0)
        ordered += _order(unit, bodies[unit], bodies) if unit in inner else [unit]
        for successor in following[unit]:
            waiting[successor] -= 1
            if not waiting[successor]:
                free.append(successor)
    if len(ordered) != len(region):
        raise TangledLoopError
    return ordered


def _join_straight_lines(blocks: list[Block]) -> list[Block]:
    arrivals = Counter(successor for block in blocks for successor in block.end.successors)
    joined = blocks[:1]
    for block in blocks[1:]:
        last = joined[-1]
        if type(last.end) is End and last.end.successors == [block] and arrivals[block] == 1:
            last.ops += block.ops
            last.costs += block.costs
            last.end = block.end
        else:
            joined.append(block)
    return joined


def _clear_unset(routine: Routine) -> None:
    """A register that some path reads before it is written starts as zero."""
    entry = routine.blocks[0]
    unset = entry.live & ~liveness.bits_of(routine.parameters)
    if not unset:
        return
    read = [operand for op in routine.ops() for operand in op.operands]
    read += [operand for block in routine.blocks for operand in liveness.read_by(block.end)]
    for register in dict.fromkeys(registers_among(read)):
        if unset >> register.number & 1:
            register.is_variable = True
            zero = register.dtype.type(0)
            entry.ops.insert(0, Op("copy", (register,), (zero,), entry.end.site))
    entry.live &= ~unset
