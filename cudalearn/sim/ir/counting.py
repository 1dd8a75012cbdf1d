"""Finds a finished routine's loops, and those whose iterations can be counted in advance."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from cudalearn.sim.ir import graph, operations
from cudalearn.sim.ir.program import Block, Branch, Op, Operand, Register, Routine


class Induction(NamedTuple):
    """A variable to which every iteration adds the same step, or from which it takes it."""

    variable: Register
    operation: str
    step: Operand


class Count(NamedTuple):
    """The loop ends when `tested`, which moves with the induction variable, reaches `bound`."""

    induction: Induction
    tested: Register
    bound: Operand


@dataclass(eq=False)
class Nest:
    """A loop. Its blocks lie together, from the header to the latch."""

    door: Block
    blocks: list[Block]
    inductions: list[Induction]
    count: Count | None

    @property
    def header(self) -> Block:
        return self.blocks[0]

    @property
    def latch(self) -> Block:
        return self.blocks[-1]

    @property
    def tests(self) -> list[Block]:
        """Those of its blocks that may leave it."""
        return [block for block in self.blocks if not all(map(self.holds, block.end.successors))]

    def holds(self, block: Block) -> bool:
        return self.header.rank <= block.rank <= self.latch.rank


class _Body:
    def __init__(self, blocks: list[Block], always: set[Block]) -> None:
        self._writers: defaultdict[Operand, list[Op | None]] = defaultdict(list)
        self._always = {op for block in always for op in block.ops}
        for block in blocks:
            for op in block.ops:
                for result in op.results:
                    self._writers[result].append(op)
            for result in getattr(block.end, "results", ()):
                self._writers[result].append(None)

    def writer(self, operand: Operand) -> Op | None:
        """The only one, if every iteration runs it."""
        writers = self._writers.get(operand, []) if isinstance(operand, Register) else []
        return writers[0] if len(writers) == 1 and writers[0] in self._always else None

    def is_invariant(self, operand: Operand) -> bool:
        if not isinstance(operand, Register) or operand not in self._writers:
            return True
        if operand.is_variable or (op := self.writer(operand)) is None:
            return False
        is_fixed = op.name in operations.POSITIONS and op.name != "active_mask"
        return is_fixed or (
            operations.is_pure(op.name) and all(map(self.is_invariant, op.operands))
        )

    def offsets(self, operand: Operand) -> tuple[Operand, list[tuple[str, Operand]]]:
        """The operand as another, and the invariants that are added to that or taken from it."""
        op = self.writer(operand)
        if op is None or op.results[0].is_variable or operand.dtype.kind not in "iu":
            return operand, []
        if op.name in ("copy", "convert"):
            return self.offsets(op.operands[0])
        orders = {"add": (op.operands, op.operands[::-1]), "sub": (op.operands,)}
        for moving, fixed in orders.get(op.name, ()):
            if self.is_invariant(fixed) and not self.is_invariant(moving):
                base, others = self.offsets(moving)
                return base, [*others, (op.name, fixed)]
        return operand, []

    def inductions(self) -> list[Induction]:
        found = []
        for variable in self._writers:
            if isinstance(variable, Register) and variable.is_variable:
                op = self.writer(variable)
                base, steps = self.offsets(op.operands[0]) if op and op.name == "copy" else (0, [])
                if base is variable and len(steps) == 1:
                    found.append(Induction(variable, *steps[0]))
        return found

    def count(self, test: Branch, inductions: list[Induction]) -> Count | None:
        op = self.writer(test.operands[0])
        while op is not None and op.name in ("copy", "not"):
            op = self.writer(op.operands[0])
        if op is None or op.name not in operations.COMPARISONS:
            return None
        for tested, bound in (op.operands, op.operands[::-1]):
            base = self.offsets(tested)[0]
            for induction in inductions:
                if induction.variable is base and self.is_invariant(bound):
                    assert isinstance(tested, Register)
                    return Count(induction, tested, bound)
        return None


def _raises(block: Block) -> bool:
    return any(op.name == "raise" for op in block.ops)


def nests_of(routine: Routine) -> list[Nest]:
    """Each loop comes before those inside it."""
    blocks, nests = routine.blocks, []
    edges = [(b, s) for b in blocks for s in b.end.successors]
    ways_back = sorted(((s.rank, b.rank) for b, s in edges if s.rank <= b.rank))
    above = graph.dominators(graph.reachable(blocks[:1])) if ways_back else {}
    for first, last in ways_back:
        inside, always = blocks[first : last + 1], above[blocks[last]]
        body = _Body(inside, always)
        door = next(b for b, s in edges if s.rank == first and b.rank < first)
        nest = Nest(door, inside, body.inductions(), None)
        exits = [b for b, s in edges if nest.holds(b) and not nest.holds(s) and not _raises(s)]
        if len(exits) == 1 and exits[0] in always and isinstance(exits[0].end, Branch):
            nest.count = body.count(exits[0].end, nest.inductions)
        nests.append(nest)
    return nests
