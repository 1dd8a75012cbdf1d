"""Collects a routine's blocks and operations, folding what is known when compiling."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Any, Literal

from numba.core import types

from cudalearn.sim.engine.access import Instruction
from cudalearn.sim.engine.arithmetic import caster
from cudalearn.sim.findings import Site
from cudalearn.sim.frontend.kinds import SCALARS, dtype_of
from cudalearn.sim.frontend.refusal import NotSimulated, Refusal, Type, describe
from cudalearn.sim.program import (
    BATCH,
    Block,
    Branch,
    Declared,
    End,
    Exit,
    Meeting,
    Op,
    Program,
    Register,
    Role,
    Routine,
    Value,
)

NOTHING: Register = 1
"""Holds None."""


@dataclass
class Unit:
    """What the routines of one kernel share."""

    program: Program
    debug: bool
    arrays: dict[Any, int] = field(default_factory=dict)
    routines: dict[Any, Routine] = field(default_factory=dict)


def _same(value: Value) -> Value:
    return value


def _packed(*values: Value) -> Value:
    return values


def _declared_view(number: int, batch: Any) -> Value:
    return batch.launch.declared_views[number]


def _exception(kind: type[BaseException], message: str, thread: str) -> BaseException:
    return kind(f"{thread}: {message}")


class Builder:
    def __init__(self, unit: Unit, site: Site) -> None:
        self.unit, self.program, self.site = unit, unit.program, site
        self.callers: tuple[Site, ...] = ()
        self.target_name = ""
        self.call_identity: Any = None
        self.entry = self.block = self.new_block()
        self.constants: dict[Register, Value] = {NOTHING: None}
        self.array_origins: dict[Register, Declared] = {}
        self.atomics: dict[Register, Instruction] = {}
        self.loads: dict[Register, Instruction] = {}
        self.float64_by_choice: set[Register] = set()
        self.widened: set[Register] = set()
        self.float64_arithmetic: list[tuple[Site, tuple[Register, ...]]] = []
        self._registers = count(NOTHING + 1)
        self._variables: set[Register] = set()
        self._parts: dict[Register, list[Register]] = {}
        self._computed: dict[tuple[Any, ...], Register] = {}

    def new_block(self) -> Block:
        return Block(End(self.site), tuple(site.line for site in (*self.callers, self.site)))

    def register(self) -> Register:
        return next(self._registers)

    def variable(self) -> Register:
        """A register that may be assigned more than once."""
        self._variables.add(register := self.register())
        return register

    def constant(self, value: Value) -> Register:
        self.constants[register := self.register()] = value
        return register

    def _emit(
        self, function: Callable[..., Value], operands: Iterable[Register], role: Role
    ) -> Register:
        target = self.register()
        self.block.ops.append(Op(target, function, tuple(operands), role, self.site))
        return target

    def pure(self, function: Callable[..., Value], *operands: Register) -> Register:
        if all(operand in self.constants for operand in operands):
            return self.constant(function(*(self.constants[operand] for operand in operands)))
        if not self._variables.isdisjoint(operands):
            return self._emit(function, operands, Role.PURE)
        key = (self.block, function, operands)
        if key not in self._computed:
            self._computed[key] = self._emit(function, operands, Role.PURE)
        return self._computed[key]

    def effect(self, role: Role, function: Callable[..., Value], *operands: Register) -> Register:
        return self._emit(function, (BATCH, *operands), role)

    def assign(self, variable: Register, value: Register) -> None:
        self.block.ops.append(Op(variable, _same, (value,), Role.PURE, self.site))

    def copy(self, register: Register) -> Register:
        return self.pure(_same, register)

    def snapshot(self, register: Register) -> Register:
        """A register that keeps this value, whatever is assigned later."""
        return self.copy(register) if register in self._variables else register

    def pack(self, parts: Iterable[Register]) -> Register:
        kept = [self.snapshot(part) for part in parts]
        self._parts[whole := self.pure(_packed, *kept)] = kept
        return whole

    def item(self, whole: Register, index: int) -> Register:
        if whole in self._parts:
            return self._parts[whole][index]
        return self.pure(itemgetter(index), whole)

    def items(self, whole: Register, length: int) -> list[Register]:
        return [self.item(whole, index) for index in range(length)]

    def cast(self, value: Register, source: Type, target: Type) -> Register:
        source, target = types.unliteral(source), types.unliteral(target)
        if source == target:
            return value
        if isinstance(target, types.Optional):
            if source == types.none:
                return self.constant((dtype_of(types.boolean).type(False), None))
            if isinstance(source, types.Optional):
                valid, value, source = self.item(value, 0), self.item(value, 1), source.type
            else:
                valid = self.constant(dtype_of(types.boolean).type(True))
            return self.pack([valid, self.cast(value, source, target.type)])
        if isinstance(source, types.Optional):
            present = self.item(value, 1)
            if isinstance(source.type, SCALARS):
                zero = dtype_of(source.type).type(0)
                present = self.pure(lambda number: zero if number is None else number, present)
            return self.cast(present, source.type, target)
        if isinstance(source, types.BaseTuple) and isinstance(target, types.BaseTuple):
            parts = zip(self.items(value, len(source)), source, target, strict=True)
            return self.pack(self.cast(*part) for part in parts)
        if isinstance(source, (*SCALARS, types.IntEnumMember)) and isinstance(target, SCALARS):
            if isinstance(source, types.Complex) and not isinstance(target, types.Complex):
                raise Refusal(
                    f"{describe(source)} cannot become {describe(target)}", "Take .real or abs()."
                )
            result = self.pure(caster(dtype_of(source), dtype_of(target)), value)
            if (source, target) == (types.float32, types.float64):
                self.widened.add(result)
            return result
        for family in (types.Array, types.RangeType, types.SliceType, types.IteratorType):
            if isinstance(source, family) and isinstance(target, family):
                return value
        raise NotSimulated(f"converting {describe(source)} to {describe(target)}")

    def charge(self, flops: int = 0, of: Type | None = None) -> None:
        """Counts one instruction on this line."""
        costs = self.block.costs
        costs[self.site, "warp_instructions"] += 1
        costs[self.site, "thread_instructions"] += 1
        if flops and isinstance(real := getattr(of, "underlying_float", of), types.Float):
            costs[self.site, f"flops_{real}"] += flops

    def declare(self, identity: Any, make: Callable[[], Declared]) -> Register:
        """A view of one of the program's arrays, which is made the first time it is met."""
        if identity not in self.unit.arrays:
            self.unit.arrays[identity] = len(self.program.arrays)
            self.program.arrays.append(make())
        number = self.unit.arrays[identity]
        view = self.effect(Role.ARRAY, partial(_declared_view, number))
        self.array_origins[view] = self.program.arrays[number]
        return view

    def jump(self, target: Block) -> None:
        self.block.end = End(self.site, [target])

    def branch(self, condition: Register, yes: Block, no: Block, for_loop: bool = False) -> None:
        if condition in self.constants:
            self.jump(yes if self.constants[condition] else no)
        else:
            self.block.end = Branch(self.site, [yes, no], (condition,), for_loop)

    def meet(
        self, scope: Literal["warp", "block", "grid"], name: str, *operands: Register
    ) -> Register:
        self.charge()
        after, result = self.new_block(), self.register()
        self.block.end = Meeting(self.site, [after], operands, scope, name, result, self.callers)
        self.block = after
        return result

    def throw(self, kind: type[BaseException], message: str) -> None:
        """Ends the thread. As on a GPU, the host hears of it only with `debug=True`."""
        exception = partial(_exception, kind, message) if self.unit.debug else None
        self.block.end = Exit(self.site, exception=exception)

    def throw_if(self, condition: Register, kind: type[BaseException], message: str) -> None:
        failing, after = self.new_block(), self.new_block()
        self.branch(condition, failing, after)
        self.block = failing
        self.throw(kind, message)
        self.block = after
