"""Which registers can differ between the lanes of a batch, and which a block must not spoil.

The scheduler runs the earliest block that has lanes, so the others wait at later blocks, or are
parked at a meeting or in a loop. Sets of blocks and of registers are bit masks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.liveness import bits_of
from cudalearn.sim.ir.program import Block, Branch, LoopEdge, Meeting, Op, Routine

_THE_SAME_FOR_ALL = ("block_shape", "grid_shape", "address", "dynamic_bytes")


@dataclass(frozen=True)
class Divergence:
    varying: int
    needed_by_others: list[int]
    """For each block, the registers that lanes waiting elsewhere may still read."""


def _members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def _keeps_uniform(op: Op) -> bool:
    name = op.name
    return (
        name in operations.ARITHMETIC or name in operations.FUNCTIONS or name in _THE_SAME_FOR_ALL
    )


def _may_park(block: Block, varying: int, has_others: bool) -> bool:
    end = block.end
    if isinstance(end, Meeting):
        return has_others or (end.scope == "warp" and bool(bits_of(end.operands[:1]) & varying))
    if isinstance(end, LoopEdge) and end.loop is not None and not end.entering:
        return has_others and end.loop.watches_memory
    return False


def _waiting_places(blocks: list[Block], varying: int) -> list[int]:
    """For each block, where other lanes may be while it runs."""
    ready, parked, pending, seen = [0] * len(blocks), [0] * len(blocks), {0}, {0}
    while pending:
        pending.remove(rank := min(pending))
        end, asleep = blocks[rank].end, parked[rank]
        targets = [successor.rank for successor in end.successors]
        others = ready[rank] | asleep
        if _may_park(blocks[rank], varying, bool(others)):
            asleep, targets = asleep | 1 << targets[0], []
        splits = isinstance(end, Branch) and bits_of(end.operands) & varying
        ways = [targets] if splits or not targets else [[target] for target in targets]
        for way in ways:
            pool = reduce(or_, (1 << target for target in way), others | asleep)
            # Some target has lanes, so no block after the last of them can be next.
            for following in _members(pool & (2 << max(way)) - 1 if way else pool):
                later = ready[following] | pool >> following + 1 << following + 1
                state = later, parked[following] | asleep
                if following not in seen or state != (ready[following], parked[following]):
                    ready[following], parked[following] = state
                    seen.add(following)
                    pending.add(following)
    return list(map(or_, ready, parked))


def analyse(routine: Routine, is_kernel: bool) -> Divergence:
    blocks = routine.blocks
    varying = 0 if is_kernel else bits_of(routine.parameters)
    varying |= bits_of(r for b in blocks if isinstance(b.end, Meeting) for r in b.end.results)
    varying |= bits_of(r for op in routine.ops() if not _keeps_uniform(op) for r in op.results)
    flows = [
        (block.rank, bits_of(op.operands), bits_of(op.results))
        for block in blocks
        for op in block.ops
    ]
    needed = [0] * len(blocks)
    while True:
        known = -1
        while known != varying:
            known = varying
            for rank, operands, results in flows:
                if operands & varying or results & needed[rank]:
                    varying |= results
        places = _waiting_places(blocks, varying)
        found = [reduce(or_, (blocks[rank].live for rank in _members(p)), 0) for p in places]
        if found == needed:
            return Divergence(varying, needed)
        needed = found
