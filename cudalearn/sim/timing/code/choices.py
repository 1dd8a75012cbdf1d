"""Branches around so little arithmetic that a compiler computes both sides and selects."""

from collections import Counter
from typing import NamedTuple

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.program import Block, Branch, End, Idiom

_MOST_OPERATIONS = 6
_SLOW = ("div", "rem", "sqrt", "power")


class Choice(NamedTuple):
    sides: list[list[Block]]
    join: Block


def _is_brief(block: Block) -> bool:
    ops = [op for op in block.ops if op.name != "copy" or isinstance(op.detail, Idiom)]
    is_quick = all(op.name in operations.ARITHMETIC and op.name not in _SLOW for op in ops)
    goes_on = type(block.end) is End and block.end.successors[0].rank > block.rank
    return is_quick and goes_on and len(ops) <= _MOST_OPERATIONS


def choices_in(blocks: list[Block]) -> dict[Block, Choice]:
    arrivals = Counter(successor for block in blocks for successor in block.end.successors)
    found = {}
    for block in (block for block in blocks if isinstance(block.end, Branch)):
        sides, joins = [], set()
        for target in block.end.successors:
            is_side = arrivals[target] == 1 and _is_brief(target)
            sides.append([target] * is_side)
            joins.add(target.end.successors[0] if is_side else target)
        if len(joins) == 1:
            found[block] = Choice(sides, joins.pop())
    return found
