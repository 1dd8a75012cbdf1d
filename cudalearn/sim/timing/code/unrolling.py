"""Walks a routine as a compiler would: unrolls its loops, and keeps arrays in registers if it can.

What each variable holds is followed along every way. So is each memory, whose value changes at
every store and barrier, so that a load is repeated only if its answer may have changed.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.aliasing import Origin, Origins
from cudalearn.sim.ir.counting import Nest
from cudalearn.sim.ir.program import (
    I64,
    Block,
    Branch,
    Declared,
    Exit,
    Idiom,
    Meeting,
    Op,
    Operand,
    Program,
    Register,
    Type,
)
from cudalearn.sim.timing.code.choices import Choice, choices_in
from cudalearn.sim.timing.code.values import Stretch, Term, Value, Values, identity, split

PARTIAL_UNROLLING = 4
"""The real compiler writes out this many iterations of a small loop whose length it cannot know."""
_MOST_IN_A_SMALL_LOOP = 80
_MOST_UNROLLED, _MOST_UNROLLED_ON_REQUEST = 1200, 60_000
"""The values that a loop may grow to. A request, or an array for the registers, allows more."""
_ORDERING = {"barrier", "syncwarp", "fence", "call"}
_PER_THREAD = ("thread_index", "lane_index", "active_mask")

State = dict[Hashable, Any]
"""What each register, each memory and each element of an array in registers holds."""


class Way(NamedTuple):
    """An edge between blocks. Unless it ends in a branch, its stretch can go on."""

    stretch: Stretch
    state: State
    is_open: bool


Ways = defaultdict[int, list[Way]]


class _MustStayInMemoryError(Exception):
    """A local array has an index that is not a constant."""


@dataclass(frozen=True)
class Walk:
    stretches: list[Stretch]
    effects: list[Value]
    copies: Counter[int]
    """By rank, how often a block was written out."""
    in_registers: set[Declared]


def _space(array: Origin) -> str:
    return array.space if isinstance(array, Declared) else "global"


def _memory(array: Origin) -> Hashable:
    """Any two arrays in global memory may overlap, and so may those in dynamic shared memory."""
    is_apart = isinstance(array, Declared) and array.space != "global" and array.shape is not None
    return array if is_apart else _space(array)


class _Walker:
    def __init__(
        self,
        program: Program,
        nests: list[Nest],
        origins: Origins,
        long_loops: frozenset[int],
        in_registers: set[Declared],
    ) -> None:
        self.program, self.blocks, self.origins = program, program.routines[0].blocks, origins
        self.nests = {nest.header.rank: nest for nest in nests}
        self.choices = choices_in(self.blocks)
        self.long_loops, self.in_registers = long_loops, in_registers
        self.values, self.stretches = Values(), list[Stretch]()
        self.effects, self.visits = list[Value](), list[int]()
        self.misses = list[Declared]()
        self.memories = list(dict.fromkeys(_memory(a) for each in origins.values() for a in each))
        self.here = self._new_stretch(0, 0, None)
        self.door: Stretch | None = None
        self.state: State = {}
        self.site = program.site
        self._silent_test: Block | None = None

    def walk(self) -> Walk:
        for register in self.program.routines[0].parameters:
            self.state[register] = self._value("parameter", register.dtype)
            self.state[register].is_uniform = True
        self._change(self.memories)
        self._region(0, len(self.blocks) - 1, [Way(self.here, self.state, True)])
        if self.misses:
            raise _MustStayInMemoryError(*self.misses)
        return Walk(self.stretches, self.effects, Counter(self.visits), self.in_registers)

    def _new_stretch(self, rank: int, above: int, door: Stretch | None) -> Stretch:
        number = len(self.stretches)
        self.stretches.append(Stretch(rank, number, above | 1 << number, door))
        return self.stretches[-1]

    def _value(self, name: str, dtype: Type | None, *operands: Any, detail: Any = None) -> Value:
        return self.values.add(Value(name, dtype, list(operands), self.site, self.here, detail))

    def _effect(self, name: str, dtype: Type | None, *operands: Any, detail: Any = None) -> Value:
        self.effects.append(self._value(name, dtype, *operands, detail=detail))
        return self.effects[-1]

    def _change(self, memories: Iterable[Hashable], *after: Value) -> None:
        for memory in memories:
            self.state[memory] = self._value("memory", None, *after)

    def _read(self, operand: Operand) -> Term:
        if not isinstance(operand, Register):
            return operand
        term: Term = self.state.get(operand, operand.dtype.type(0))
        return term

    # Ways through the blocks

    def _region(self, first: int, last: int, entering: list[Way], is_body: bool = False) -> Ways:
        """Returns the ways that leave these blocks, or lead back to the first."""
        ways: Ways = defaultdict(list, {first: entering})
        rank = first
        while rank <= last:
            nest = None if is_body and rank == first else self.nests.get(rank)
            if arriving := ways.pop(rank, None):
                onward = self._loop(nest, arriving) if nest else self._block(rank, arriving)
                for target, more in onward.items():
                    ways[target] += more
            rank = (nest.latch.rank if nest else rank) + 1
        return ways

    def _is_needed(self, key: Hashable, block: Block) -> bool:
        return not isinstance(key, Register) or bool(block.live >> key.number & 1)

    def _arrive(self, rank: int, ways: list[Way]) -> None:
        block, (first, *others) = self.blocks[rank], ways
        self.site = block.end.site
        if first.is_open and not others and first.stretch.door is self.door:
            self.here, self.state = first.stretch, first.state
            return
        above = first.stretch.above
        for way in others:
            above &= way.stretch.above
        self.here, self.state = self._new_stretch(rank, above, self.door), {}
        for key in dict.fromkeys(key for way in ways for key in way.state):
            if self._is_needed(key, block):
                held = {identity(w.state[key]): w.state[key] for w in ways if key in w.state}
                term, *rivals = held.values()
                self.state[key] = (
                    self._value("merge", term.dtype, term, *rivals) if rivals else term
                )

    def _run(self, block: Block) -> None:
        for op in block.ops:
            self.site = op.site
            self.state.update(zip(op.results, self._operation(op), strict=True))

    def _choose(self, condition: Value, choice: Choice) -> None:
        """Computes both sides of a branch, and selects."""
        before, outcomes = self.state, []
        for side in choice.sides:
            self.state = dict(before)
            for block in side:
                self._run(block)
            outcomes.append(self.state)
        yes, no = outcomes
        self.state = no | yes
        for register in {
            r: None for side in choice.sides for b in side for op in b.ops for r in op.results
        }:
            if register in yes and register in no and self._is_needed(register, choice.join):
                terms = [condition, yes[register], no[register]]
                self.state[register] = self.values.compute(
                    "select", register.dtype, terms, condition.site, self.here
                )

    def _block(self, rank: int, ways: list[Way]) -> dict[int, list[Way]]:
        self._arrive(rank, ways)
        self.visits.append(rank)
        self._run(block := self.blocks[rank])
        end, targets = block.end, [successor.rank for successor in block.end.successors]
        self.site, is_open = end.site, True
        if isinstance(end, Meeting):
            self._meet(end)
            is_open = end.scope == "warp"
        elif isinstance(end, Exit):
            self._effect("exit", None)
        elif isinstance(end, Branch):
            condition = self._read(end.operands[0])
            if block is self._silent_test:
                targets = [min(targets)]
            elif isinstance(condition, Value) and block in self.choices:
                self._choose(condition, self.choices[block])
                targets = [self.choices[block].join.rank]
            elif isinstance(condition, Value):
                self._effect("branch", None, condition)
                is_open = False
            else:
                targets = [targets[not condition]]
        return {target: [Way(self.here, self.state, is_open)] for target in targets}

    def _meet(self, end: Meeting) -> None:
        dtype = end.results[0].dtype if end.results else None
        name = "grid_barrier" if end.scope == "grid" else end.operation
        ordered = self.memories if end.operation in _ORDERING else []
        given = (*map(self._read, end.operands[:3]), *(self.state[memory] for memory in ordered))
        met = self._effect(name, dtype, *given)
        self.state.update(dict.fromkeys(end.results, met))
        self._change(ordered, met)

    # Loops

    def _mark(self) -> tuple[int, ...]:
        lists = self.values.made, self.stretches, self.effects, self.visits, self.misses
        return tuple(map(len, lists))

    def _go_back(self, mark: tuple[int, ...]) -> None:
        self.values.forget_since(mark[0])
        for made, count in zip(
            (self.stretches, self.effects, self.visits, self.misses), mark[1:], strict=True
        ):
            del made[count:]

    def _iteration(self, nest: Nest, entering: list[Way], leaving: Ways) -> list[Way]:
        ways = self._region(nest.header.rank, nest.latch.rank, entering, is_body=True)
        again = ways.pop(nest.header.rank, [])
        for target, more in ways.items():
            leaving[target] += more
        return again

    def _loop(self, nest: Nest, ways: list[Way]) -> Ways:
        (way,), mark = ways, self._mark()
        if (leaving := self._unrolled(nest, way._replace(state=dict(way.state)))) is not None:
            return leaving
        self._go_back(mark)
        return self._rolled(nest, way)

    def _accesses(self, nest: Nest) -> list[Op]:
        return [op for block in nest.blocks for op in block.ops if op in self.origins]

    def _unrolled(self, nest: Nest, way: Way) -> Ways | None:
        """Writes out every iteration, if each one's test is a constant and they are few enough."""
        test = nest.header.end
        is_wanted = (isinstance(test, Branch) and test.asks_to_unroll) or any(
            self.origins[op] & self.in_registers for op in self._accesses(nest)
        )
        most = len(self.values.made) + (_MOST_UNROLLED_ON_REQUEST if is_wanted else _MOST_UNROLLED)
        again, leaving = [way], Ways(list)
        for _ in range(_MOST_UNROLLED):
            known, left = len(self.effects), sum(map(len, leaving.values()))
            again = self._iteration(nest, again, leaving)
            if not again:
                return leaving
            may_leave = sum(map(len, leaving.values())) > left
            is_for_loop = isinstance(test, Branch) and test.drives_for_loop
            is_tested = any(
                e.name == "branch" and e.site == test.site for e in self.effects[known:]
            )
            if (may_leave and (is_tested or not is_for_loop)) or len(self.values.made) > most:
                break
        return None

    def _changed_by(self, nest: Nest, state: State) -> list[Hashable]:
        ends = [block.end for block in nest.blocks if isinstance(block.end, Meeting)]
        ops = [op for block in nest.blocks for op in block.ops]
        stored = {a for op in self._accesses(nest) if op.name != "load" for a in self.origins[op]}
        changed: set[Hashable] = {r for maker in (*ops, *ends) for r in maker.results}  # type: ignore[attr-defined]
        changed.update(map(_memory, stored))
        if _ORDERING.intersection([*(end.operation for end in ends), *(op.name for op in ops)]):
            changed.update(self.memories)
        return [
            key
            for key in state
            if self._is_needed(key, nest.header)
            and (key in changed or (type(key) is tuple and key[0] in stored))
        ]

    def _is_small(self, nest: Nest) -> bool:
        ends = [block.end for block in nest.blocks if block not in self.choices]
        is_straight = sum(isinstance(end, Branch | Meeting) for end in ends) == 1
        steps = nest.count is not None and not isinstance(nest.count.induction.step, Register)
        ops = [op for block in nest.blocks for op in block.ops if op.name != "copy"]
        return is_straight and steps and len(ops) <= _MOST_IN_A_SMALL_LOOP

    def _rolled(self, nest: Nest, way: Way) -> Ways:
        outer, self.door = self.door, way.stretch
        header, self.here, self.site = nest.header, way.stretch, nest.header.end.site
        is_for_loop = isinstance(header.end, Branch) and header.end.drives_for_loop
        counter = nest.count.induction.variable if nest.count else None
        is_fixed = nest.count is not None and all(
            not isinstance(x, Register) or (x in way.state and not isinstance(way.state[x], Value))
            for x in (counter, nest.count.bound)
        )
        has_range = is_for_loop and not is_fixed
        if has_range:
            self._effect("enter_range", None)
        self.here = self._new_stretch(header.rank, way.stretch.above, self.door)
        self.state, carried = dict(way.state), {}
        for key in self._changed_by(nest, way.state):
            start = way.state[key]
            carried[key] = self.state[key] = self._value("carried", start.dtype, start)
            carried[key].is_natural = is_fixed and key is counter
            carried[key].is_uniform = is_fixed and key is counter
        again, leaving = [Way(self.here, self.state, True)], Ways(list)
        is_unrolled = header.rank in self.long_loops and self._is_small(nest)
        test = next((b for b in nest.blocks if not all(map(nest.holds, b.end.successors))), None)
        for copy in range(PARTIAL_UNROLLING if is_unrolled else 1):
            self._silent_test = test if copy else None
            again = self._iteration(nest, again, leaving)
            if again and has_range:
                self.site = header.end.site
                self._effect("advance_range", None, detail=carried.get(counter))
        self._silent_test, self.door = None, outer
        for back in again:
            for key, value in carried.items():
                value.operands.append(back.state.get(key, value))
            self.effects.append(
                self.values.add(Value("repeat", None, [], header.end.site, back.stretch, carried))
            )
        return leaving

    # Operations

    def _operation(self, op: Op) -> list[Term]:
        name, operands = op.name, list(map(self._read, op.operands))
        dtype = op.results[0].dtype if op.results else None
        if isinstance(op.detail, Idiom) and isinstance(operands[0], Value):
            name, operands = op.detail.name, list(map(self._read, op.detail.operands))
        if name == "copy":
            return operands
        if name in operations.ACCESSES:
            return self._access(op, operands)
        if name in operations.CHECKS or name in operations.DEBUGGING:
            return []
        if name in operations.POSITIONS:
            position = Value(name, dtype, [], op.site, self.here, op.detail)
            return [self.values.shared(position, is_uniform=name not in _PER_THREAD)]
        if name in operations.EFFECTS:
            ordered = self.memories if name in _ORDERING else []
            given = (*operands, *(self.state[memory] for memory in ordered))
            self._change(ordered, effect := self._effect(name, dtype, *given, detail=op.detail))
            return [effect] * len(op.results)
        assert dtype is not None
        if name == operations.NUMPY:
            return [self._value(name, dtype, *operands)] * len(op.results)
        return [self.values.compute(name, dtype, operands, op.site, self.here)]

    def _in_registers(self, op: Op, operands: list[Term]) -> list[Term]:
        (base, offset), access = split(operands[0]), op.detail
        is_constant = isinstance(base, Value) and base.name == "address" and op.name != "atomic"
        if not (isinstance(base, Value) and is_constant):
            self.misses += self.in_registers.intersection(self.origins[op])
            return [self._value("merge", r.dtype) for r in op.results]
        array, size = self.program.arrays[base.detail], access.dtype.itemsize
        places = [(array, offset + size * part) for part in range(access.parts)]
        if op.name == "store":
            self.state.update(zip(places, operands[1:], strict=True))
            return []
        held = (self.state.get(place) for place in places)
        zero = access.dtype.type(0)
        return [zero if x is None or x.dtype != access.dtype else x for x in held]

    def _access(self, op: Op, operands: list[Term]) -> list[Term]:
        arrays, access = self.origins[op], op.detail
        if arrays & self.in_registers:
            return self._in_registers(op, operands)
        memories = sorted({_memory(array) for array in arrays}, key=self.memories.index)
        before = [self.state[memory] for memory in memories]
        if op.name != "load" or access.is_volatile:
            done = self._effect(op.name, access.dtype, *operands, *before, detail=op)
            self._change(memories if op.name != "load" else (), done)
            return [done] * len(op.results)
        if all(_space(array) == "constant" for array in arrays) and split(operands[0])[0]:
            base = split(operands[0])[0]
            if isinstance(base, Value) and base.name == "address":
                # An instruction can name a fixed place in constant memory as its operand.
                constant = Value("parameter", access.dtype, operands, op.site, self.here)
                return [self.values.shared(constant)] * access.parts
        for memory in before[: access.parts == 1 and len(before) == 1]:
            last = memory.operands[0] if memory.name == "memory" and memory.operands else None
            if last and last.name == "store" and last.detail.detail.parts == 1:
                if last.operands[0] is operands[0] and last.dtype == access.dtype:
                    return [last.operands[1]]
        sources = [] if access.is_read_only else before
        parts = np.int64(access.parts).astype(I64)
        load = Value("load", access.dtype, [operands[0], parts, *sources], op.site, self.here, op)
        loaded = self.values.shared(load, is_uniform=False)
        if access.parts == 1:
            return [loaded]
        return [
            self.values.shared(Value("part", access.dtype, [loaded], op.site, self.here, part))
            for part in range(access.parts)
        ]


def walk(program: Program, nests: list[Nest], origins: Origins, long_loops: frozenset[int]) -> Walk:
    """`long_loops` has the headers of those that go round often enough to use unrolled code."""
    in_registers = {array for array in program.arrays if array.space == "local"}
    while True:
        try:
            return _Walker(program, nests, origins, long_loops, in_registers).walk()
        except _MustStayInMemoryError as error:
            in_registers = in_registers.difference(error.args)
