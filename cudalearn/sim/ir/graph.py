"""Questions about the graph of a routine's blocks."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from cudalearn.sim.ir.program import Block

Bodies = dict[Block, set[Block]]
"""The blocks of each loop, by its header."""


def reachable(
    starts: Iterable[Block],
    following: Callable[[Block], Iterable[Block]] = lambda block: block.end.successors,
) -> list[Block]:
    found = dict.fromkeys(starts)
    pending = list(found)
    while pending:
        for other in following(pending.pop()):
            if other not in found:
                found[other] = None
                pending.append(other)
    return list(found)


def predecessors(blocks: list[Block]) -> dict[Block, list[Block]]:
    found = defaultdict(list)
    for block in blocks:
        for successor in block.end.successors:
            found[successor].append(block)
    return found


def dominators(blocks: list[Block]) -> dict[Block, set[Block]]:
    """For each block, those on every path to it. The blocks come as `reachable` gives them."""
    sources, found = predecessors(blocks), {blocks[0]: {blocks[0]}}
    changed = True
    while changed:
        changed = False
        for block in blocks[1:]:
            common = {block} | set.intersection(*(found[s] for s in sources[block] if s in found))
            changed |= common != found.get(block)
            found[block] = common
    return found


def loop_bodies(blocks: list[Block]) -> Bodies:
    sources, above = predecessors(blocks), dominators(blocks)

    def body(header: Block) -> set[Block]:
        ends = [source for source in sources[header] if header in above[source]]
        back = reachable(ends, lambda block: () if block is header else sources[block])
        return set(back)

    return {header: found for header in blocks if (found := body(header))}
