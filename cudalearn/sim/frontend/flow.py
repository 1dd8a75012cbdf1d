"""Prepares a routine's blocks for the scheduler: their order, their loops and what is live."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from numba.core.controlflow import CFGraph

from cudalearn.sim.frontend import loops
from cudalearn.sim.frontend.builder import Builder
from cudalearn.sim.frontend.refusal import NotSimulated
from cudalearn.sim.program import (
    BATCH,
    Block,
    End,
    Meeting,
    Register,
    Role,
)

_REMOVABLE = (Role.PURE, Role.POSITION, Role.ARRAY, Role.VIEW)


def arrange(builder: Builder) -> list[Block]:
    """The blocks in running order: topological, with each loop's body together and its latch last.

    Lanes that took different ways through a loop's body then meet again on every turn.
    """
    blocks = _reachable(builder.entry)
    used = _drop_unused(blocks)
    for result, instruction in builder.atomics.items():
        instruction.result_is_used = result in used
    graph = _graph(blocks)
    bodies = {
        blocks[header]: {blocks[node] for node in loop.body}
        for header, loop in graph.loops().items()
    }
    latches = {header: loops.add_latch(header, bodies) for header in bodies}
    blocks = _reachable(builder.entry)
    _find_live(blocks, builder)
    dominators = _graph(blocks).dominators()
    for header, latch in latches.items():
        always = {blocks[node] for node in dominators[blocks.index(latch)]}
        door = loops.add_door(header, latch, _reachable(builder.entry), bodies)
        loops.watch(builder, door, latch, bodies[header], always)
        loops.count_turns(builder, door, latch, bodies)
    ordered = _order(builder.entry, set(_reachable(builder.entry)), bodies)
    ordered = _join_straight_lines(ordered)
    _find_live(ordered, builder)
    for rank, block in enumerate(ordered):
        block.rank = rank
        _plan_registers(block, builder)
    return ordered


def _reachable(entry: Block) -> list[Block]:
    found, pending = {entry: None}, [entry]
    while pending:
        for successor in pending.pop().end.successors:
            if successor not in found:
                found[successor] = None
                pending.append(successor)
    return list(found)


def _graph(blocks: list[Block]) -> Any:
    graph, number = CFGraph(), {block: index for index, block in enumerate(blocks)}
    for index in number.values():
        graph.add_node(index)
    for block in blocks:
        for successor in block.end.successors:
            graph.add_edge(number[block], number[successor])
    graph.set_entry_point(0)
    graph.process()
    return graph


def _drop_unused(blocks: list[Block]) -> set[Register]:
    ops = [op for block in blocks for op in block.ops]
    needed = {register for block in blocks for register in block.end.operands}
    known = -1
    while known != len(needed):
        known = len(needed)
        for op in reversed(ops):
            if op.role not in _REMOVABLE or op.target in needed:
                needed.update(op.operands)
    for block in blocks:
        block.ops = [op for op in block.ops if op.role not in _REMOVABLE or op.target in needed]
    return needed


def _order(entry: Block, region: set[Block], bodies: dict[Block, set[Block]]) -> list[Block]:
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
        raise NotSimulated("a loop that can be entered in two places")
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


def _mask(registers: Iterable[Register]) -> int:
    return reduce(or_, (1 << register for register in registers), 0)


def _live_after(block: Block) -> int:
    live = reduce(or_, (successor.live for successor in block.end.successors), 0)
    return live & ~(1 << block.end.target) if isinstance(block.end, Meeting) else live


def _find_live(blocks: list[Block], builder: Builder) -> None:
    written = {}
    for block in blocks:
        read = set(block.end.operands)
        for op in reversed(block.ops):
            read.discard(op.target)
            read.update(op.operands)
        block.inputs = tuple(sorted(read - builder.constants.keys() - {BATCH}))
        block.live, written[block] = _mask(block.inputs), _mask(op.target for op in block.ops)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            live = block.live | _live_after(block) & ~written[block]
            changed |= live != block.live
            block.live = live


def _plan_registers(block: Block, builder: Builder) -> None:
    after = _live_after(block)
    block.outputs = tuple(sorted({op.target for op in block.ops if after >> op.target & 1}))
    needed = {*block.outputs, *block.end.operands}
    for op in reversed(block.ops):
        # Freeing a temporary at once lets the next one reuse its memory, which is still in cache.
        op.last_uses = tuple(set(op.operands) - needed - {op.target})
        needed.update(op.operands)
    block.constants = {r: builder.constants[r] for r in needed if r in builder.constants}
