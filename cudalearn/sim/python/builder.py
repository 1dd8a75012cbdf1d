"""The IR's builder, for whole Python values and Numba's types."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.findings import Site
from cudalearn.sim.ir import builder
from cudalearn.sim.ir.operations import NUMPY, NumpyFunction, Raised, Stray
from cudalearn.sim.ir.program import I64, Declared, Operand, Program, Register, Routine
from cudalearn.sim.python import bfloats
from cudalearn.sim.python.kinds import BFLOAT16, SCALARS, STRINGS, character_of, dtype_of
from cudalearn.sim.python.refusal import NotSimulated, Refusal, Type, describe
from cudalearn.sim.python.values import (
    NO_STRAY,
    Complex,
    Value,
    View,
    blank,
    mapped,
    operands_of,
)


@dataclass
class Unit:
    """What the routines of one kernel share."""

    program: Program
    debug: bool
    call: Callable[["Builder", Any, Sequence[Value]], Value]
    """Emits a call of a typed function."""
    is_observed: bool
    """Whether it tells a debugger of its lines and variables."""
    outside_values: dict[Any, Any]
    arrays: dict[Any, int] = field(default_factory=dict)
    routines: dict[Any, Routine] = field(default_factory=dict)
    float64_by_choice: list[Operand] = field(default_factory=list)
    widened: list[Operand] = field(default_factory=list)
    float64_arithmetic: list[tuple[Site, tuple[Operand, ...]]] = field(default_factory=list)

    def frozen(self, key: Any, read: Callable[[], Any]) -> Any:
        """A value from outside the kernel, as it was when the kernel was first compiled."""
        if key not in self.outside_values:
            self.outside_values[key] = read()
        return self.outside_values[key]


class Builder(builder.Builder):
    def __init__(self, unit: Unit, site: Site) -> None:
        super().__init__(site)
        self.unit, self.program = unit, unit.program
        self.target_name = ""
        self.call_identity: Any = None
        self.unrolls_next_loop = False

    def fresh(self, of: Type, is_variable: bool = False) -> Value:
        return mapped(lambda zero: self.register(zero.dtype, is_variable), blank(of))

    def kept(self, value: Value) -> Value:
        """A value that stays as it is, whatever is assigned later."""
        return mapped(self.snapshot, value)

    def flattened(self, value: Value) -> list[Operand]:
        """Its operands, in the order of those of a variable."""
        return list(operands_of(self._settled(value)))

    def _settled(self, value: Value) -> Value:
        if isinstance(value, View):
            strays = [stray._replace(shape=()) for stray in reversed(value.strays)] or [NO_STRAY]
            first: Stray = reduce(lambda later, s: self.choose(s.is_outside, s, later), strays)
            return value._replace(strays=(first,))
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self._settled, value))
        return value

    def store(self, variable: Value, value: Value) -> None:
        registers, operands = list(operands_of(variable)), self.flattened(value)
        if len(registers) > 1:
            operands = list(map(self.snapshot, operands))
        for register, operand in zip(registers, operands, strict=True):
            assert isinstance(register, Register)
            self.assign(register, operand)

    def choose(self, condition: Operand, yes: Value, no: Value) -> Value:
        others = iter(self.flattened(no))
        return mapped(lambda x: self("select", condition, x, next(others)), self._settled(yes))

    def numpy(
        self, function: Any, results: Sequence[Type], *arguments: tuple[Value, Type]
    ) -> tuple[Value, ...]:
        """Leaves a function to NumPy."""
        call = NumpyFunction(
            function, tuple(dtype_of(of) for _, of in arguments), tuple(map(dtype_of, results))
        )
        shape = tuple(map(blank, results))
        operands = operands_of(tuple(value for value, _ in arguments))
        found = iter(
            self.emit(NUMPY, [x.dtype for x in operands_of(shape)], *operands, detail=call)
        )
        values: tuple[Value, ...] = mapped(lambda _: next(found), shape)
        return values

    def cast(self, value: Value, source: Type, target: Type) -> Value:
        source, target = types.unliteral(source), types.unliteral(target)
        if source == target:
            return value
        if isinstance(target, types.Optional):
            if source == types.none:
                return blank(target)
            is_valid = np.True_
            if isinstance(source, types.Optional):
                (is_valid, value), source = value, source.type
            return is_valid, self.cast(value, source, target.type)
        if isinstance(source, types.Optional):
            return self.cast(value[1], source.type, target)
        if isinstance(source, types.BaseTuple) and isinstance(target, types.BaseTuple):
            return tuple(self.cast(*part) for part in zip(value, source, target, strict=True))
        if isinstance(source, (*SCALARS, types.IntEnumMember)) and isinstance(target, SCALARS):
            return self._cast_scalar(value, source, target)
        if isinstance(target, STRINGS) and isinstance(value, str | bytes | tuple):
            codes = list(map(ord, value)) if isinstance(value, str) else value
            character, padded = dtype_of(character_of(target)).type, (*codes, *[0] * target.count)
            return tuple(
                c if isinstance(c, Register) else character(c) for c in padded[: target.count]
            )
        for family in (types.Array, types.RangeType, types.SliceType, types.IteratorType):
            if isinstance(source, family) and isinstance(target, family):
                return value
        raise NotSimulated(f"converting {describe(source)} to {describe(target)}")

    def _cast_scalar(self, value: Value, source: Type, target: Type) -> Value:
        if source is BFLOAT16:
            return self.cast(bfloats.widened(self, value), types.float32, target)
        if target is BFLOAT16 and not isinstance(source, types.Complex):
            return bfloats.narrowed(self, value)
        if isinstance(target, types.Complex):
            parts = value if isinstance(source, types.Complex) else (value, np.float64(0))
            return Complex(*(self.convert(x, dtype_of(target.underlying_float)) for x in parts))
        if isinstance(source, types.Complex):
            raise Refusal(
                f"{describe(source)} cannot become {describe(target)}", "Take .real or abs()."
            )
        if dtype_of(source).kind in "mM" or dtype_of(target).kind in "mM":
            return self.numpy(np.asarray, [target], (value, source))[0]
        result = self.convert(value, dtype_of(target))
        if (source, target) == (types.float32, types.float64):
            self.unit.widened.append(result)
        return result

    def declare(self, identity: Any, make: Callable[[], Declared]) -> Operand:
        """The address of one of the program's arrays, which is made the first time it is met."""
        if identity not in self.unit.arrays:
            self.unit.arrays[identity] = len(self.program.arrays)
            self.program.arrays.append(make())
        return self.position("address", I64, self.unit.arrays[identity])

    def throw(self, kind: type[BaseException], message: str) -> None:
        """Ends the thread. As on a GPU, the host hears of it only with `debug=True`."""
        self.emit("raise", (), detail=Raised(kind, message, self.unit.debug))
        self.exit()

    def throw_if(self, condition: Operand, kind: type[BaseException], message: str) -> None:
        failing, after = self.new_block(), self.new_block()
        self.branch(condition, failing, after)
        self.block = failing
        self.throw(kind, message)
        self.block = after
