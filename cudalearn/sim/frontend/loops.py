"""What the scheduler needs to know about each loop."""

from collections.abc import Iterable

import numpy as np

from cudalearn.sim.frontend.builder import Builder
from cudalearn.sim.program import Block, Branch, End, Loop, LoopEdge, Meeting, Op, Register, Role

Bodies = dict[Block, set[Block]]
"""The blocks of each loop, by its header."""


def _redirect(sources: Iterable[Block], old: Block, new: Block) -> None:
    for source in sources:
        source.end.successors = [new if s is old else s for s in source.end.successors]


def add_latch(header: Block, bodies: Bodies) -> Block:
    """One block through which every turn of the loop ends."""
    latch = Block(End(header.end.site, [header]), header.position)
    _redirect(bodies[header], header, latch)
    for body in bodies.values():
        if header in body:
            body.add(latch)
    return latch


def add_door(header: Block, latch: Block, blocks: list[Block], bodies: Bodies) -> Block:
    """One block through which the loop is entered."""
    door = Block(End(header.end.site, [header]), header.position)
    _redirect((block for block in blocks if block is not latch), header, door)
    for other, body in bodies.items():
        if other is not header and header in body:
            body.add(door)
    return door


def _is_for_loop(header: Block) -> bool:
    return isinstance(header.end, Branch) and header.end.drives_for_loop


def _deciding(
    body: set[Block], exits: list[Block], always: set[Block]
) -> tuple[set[Register], set[Role]]:
    """The registers that leaving the loop depends on, and the roles of what computes them."""
    inputs: set[Register] = set()
    deciding, roles, size = set(exits), set(), -1
    while size != len(inputs) + len(deciding):
        size = len(inputs) + len(deciding)
        if not always.issuperset(deciding):
            deciding.update(block for block in body if isinstance(block.end, Branch))
        for block in body:
            end = block.end
            if isinstance(end, Meeting) and end.target in inputs:
                deciding.add(block)
                inputs.update(end.operands)
                roles.add(Role.LOAD)  # like memory, it comes from other threads
            elif isinstance(end, Branch) and block in deciding:
                inputs.update(end.operands)
            for op in reversed(block.ops):
                if op.target in inputs:
                    inputs.update(op.operands)
                    deciding.add(block)
                    roles.add(op.role)
    return inputs, roles


def watch(
    builder: Builder, door: Block, latch: Block, body: set[Block], always: set[Block]
) -> None:
    """Has the scheduler watch a loop that may spin or never end. Every turn runs `always`."""
    (header,) = latch.end.successors
    exits = [block for block in body if not body.issuperset(block.end.successors)]
    inputs, roles = _deciding(body, exits, always)
    polls = Role.ATOMIC in roles
    if _is_for_loop(header) and not polls:
        return
    site = min(exits or [header], key=lambda block: block.position).end.site
    deciders = tuple(register for register in sorted(inputs) if header.live >> register & 1)
    loop = Loop(site, deciders, bool(roles & {Role.LOAD, Role.ATOMIC, Role.CALL}), polls)
    door.end = LoopEdge(site, [header], loop=loop, entering=True)
    latch.end = LoopEdge(site, [header], loop=loop)
    if polls:
        builder.program.features.add("polling")


def count_turns(builder: Builder, door: Block, latch: Block, bodies: Bodies) -> None:
    """Tells each barrier in the loop which turn a thread is on: all must reach it on the same."""
    (header,) = latch.end.successors
    barriers = [
        b.end for b in bodies[header] if isinstance(b.end, Meeting) and b.end.scope != "warp"
    ]
    # Python compiles a `while` with a `continue` as two nested loops, whose turns mean nothing.
    nested = (h for h in bodies if h is not header and (h in bodies[header] or header in bodies[h]))
    if not barriers or not (_is_for_loop(header) or all(map(_is_for_loop, nested))):
        return
    turn, site = builder.variable(), header.end.site
    door.ops.append(Op(turn, np.int64, (), Role.PURE, site))
    latch.ops.append(Op(turn, lambda count: count + 1, (turn,), Role.PURE, site))
    for barrier in barriers:
        barrier.operands += (turn,)
        barrier.turns += 1
