"""Branches around so little that a compiler predicates it: every lane steps through both sides."""

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.program import Block, Branch, End, Idiom, Op

_MOST_OPERATIONS, _MOST_FOR_A_LOAD = 12, 24
"""A load's index and its checks are many operations, but few instructions."""
_SLOW = ("div", "rem", "sqrt", "power", "floor_divide", "modulo")


def _is_quick(op: Op) -> bool:
    name = op.detail.name if isinstance(op.detail, Idiom) else op.name
    kinds = (
        *operations.ARITHMETIC,
        *operations.POSITIONS,
        *operations.CHECKS,
        "from_the_end",
        "load",
    )
    return name in kinds and name not in _SLOW


def _region_after(branch: Block, blocks: list[Block]) -> list[Block] | None:
    """The blocks up to where its ways meet again, if they are little enough."""
    region, reach = list[Block](), max(target.rank for target in branch.end.successors)
    while (rank := branch.rank + 1 + len(region)) < reach:
        region.append(block := blocks[rank])
        targets = [target.rank for target in block.end.successors]
        if type(block.end) not in (End, Branch) or min(targets) <= rank:
            return None
        reach = max(reach, *targets)
    ops = [op for block in region for op in block.ops]
    loads = sum(op.name == "load" for op in ops)
    size = sum(op.name != "copy" for op in ops)
    is_little = loads <= 1 and size <= _MOST_OPERATIONS + _MOST_FOR_A_LOAD * loads
    entries = (b for b in blocks if b is not branch and b not in region)
    is_closed = is_little and not any(t in region for b in entries for t in b.end.successors)
    return region if is_closed and all(map(_is_quick, ops)) else None


def predicated_among(blocks: list[Block]) -> set[Block]:
    found: set[Block] = set()
    for block in blocks:
        if isinstance(block.end, Branch) and (region := _region_after(block, blocks)) is not None:
            found.update(b for b in (block, *region) if isinstance(b.end, Branch))
    return found
