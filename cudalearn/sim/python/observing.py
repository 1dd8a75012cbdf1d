"""What a learner's statements tell a debugger: the lines that begin, and the variables they set.

Numba's IR also has statements that no line spells out, such as the copies that join two paths.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numba.core import ir, types

from cudalearn.sim.ir.debugging import ArrayValue, Call, Variable
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import BFLOAT16, SCALARS, Fields, dtype_of
from cudalearn.sim.python.refusal import Type
from cudalearn.sim.python.values import Value, View, operands_of

_LEAVES = re.compile(r"^[^#]*\b(break|continue|return)\b")
_BOOKKEEPING = ("cast", "null", "undef", "pair_first", "pair_second")
_SHOWN = (*SCALARS, types.EnumMember, types.Array, types.Record, types.BaseTuple, Fields)


def source_name(variable: Any) -> str:
    """Numba calls the versions of `x` "x.1", "x.2" and so on."""
    return str(variable.name.partition(".")[0])


def joins_paths(statement: Any) -> bool:
    if not isinstance(statement, ir.Assign):
        return False
    if isinstance(value := statement.value, ir.Var):
        return source_name(value) == source_name(statement.target)
    return getattr(value, "op", None) in ("null", "undef")


def assigned_name(statement: Any, names: set[str]) -> str | None:
    """The one among the names to which the source gives a value here."""
    if isinstance(statement, ir.Assign) and not joins_paths(statement):
        return name if (name := source_name(statement.target)) in names else None
    return None


def _assemble(of: Type, numbers: Iterator[Any], array: Callable[[ArrayValue], Any]) -> Any:
    of = types.unliteral(of)
    if isinstance(of, types.Optional):
        is_present, value = next(numbers), _assemble(of.type, numbers, array)
        return value if is_present else None
    if isinstance(of, types.Array | types.Record):
        axes, address = range(getattr(of, "ndim", 0)), int(next(numbers))
        shape, strides = (tuple(int(next(numbers)) for _ in axes) for _ in range(2))
        return array(ArrayValue(address, shape, strides, dtype_of(_element(of))))
    if isinstance(of, types.BaseTuple | Fields):
        parts = of.fields.values() if isinstance(of, Fields) else of
        return tuple(_assemble(part, numbers, array) for part in parts)
    if isinstance(of, types.Complex):
        return dtype_of(of).type(complex(next(numbers), next(numbers)))
    if of is BFLOAT16:
        return np.uint32(int(next(numbers)) << 16).view(np.float32)
    return next(numbers)


def _element(of: Type) -> Type:
    return of.dtype if isinstance(of, types.Array) else of


def _can_be_shown(of: Type) -> bool:
    of = types.unliteral(of.type if isinstance(of, types.Optional) else of)
    return (
        all(map(_can_be_shown, of)) if isinstance(of, types.BaseTuple) else isinstance(of, _SHOWN)
    )


def _without_strays(value: Value) -> Value:
    if isinstance(value, View):
        return value._replace(strays=())
    return tuple(map(_without_strays, value)) if isinstance(value, tuple) else value


class Observer:
    def __init__(self, builder: Builder, function: str, names: set[str]) -> None:
        self._builder, self._names = builder, names
        self._call = Call(function, builder.callers)
        self._last: Any = None
        builder.emit("enter", (), detail=self._call)

    def _is_spelt_out(self, statement: Any) -> bool:
        if isinstance(statement, ir.Jump | ir.Return):
            return bool(_LEAVES.match(self._builder.site.text)) and self._is_alone(statement)
        if not isinstance(statement, ir.Assign):
            return not isinstance(statement, ir.Del)
        if isinstance(statement.value, ir.Expr):
            return statement.value.op not in _BOOKKEEPING
        is_argument = isinstance(statement.value, ir.Arg)
        return not is_argument and assigned_name(statement, self._names) is not None

    def _is_alone(self, statement: Any) -> bool:
        """After `if c: break`, the lanes that stay may jump on the same line."""
        return isinstance(statement, ir.Return) or ":" not in self._builder.site.text.split("#")[0]

    def _begin_line(self) -> None:
        if (place := (self._builder.block, self._builder.site)) != self._last:
            self._last = place
            self._builder.emit("line", (), detail=self._call)

    def before(self, statement: Any) -> None:
        if self._is_spelt_out(statement):
            self._begin_line()

    def after(self, statement: Any, operand: Callable[[Any], tuple[Value, Type]]) -> None:
        if (name := assigned_name(statement, self._names)) is None:
            return
        # A call may have run other lines since.
        self.before(statement)
        value, of = operand(statement.target)
        if _can_be_shown(of):
            variable = Variable(self._call, name, partial(_assemble, of))
            self._builder.emit(
                "variable", (), *operands_of(_without_strays(value)), detail=variable
            )
