"""What a Python value is inside a kernel: operands of the IR, in the shape of its type.

A number is one operand, a tuple is a tuple of values, and a range or a slice is its start, stop and
step. A value that may be None is a flag and that value. Where the type says everything, it is None.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.core import types

from cudalearn.sim.ir.operations import Stray
from cudalearn.sim.ir.program import Operand, Register
from cudalearn.sim.python.kinds import SCALARS, STRINGS, Fields, Method, character_of, dtype_of
from cudalearn.sim.python.refusal import Type

Value = Any
ZERO: Operand = np.int64(0)
ONE: Operand = np.int64(1)
NO_STRAY = Stray(np.False_, ZERO, ZERO, ZERO, ZERO, ())


class Complex(NamedTuple):
    real: Operand
    imag: Operand


class View(NamedTuple):
    """An array. An element or a record is a view with no axes."""

    address: Operand
    shape: tuple[Operand, ...]
    strides: tuple[Operand, ...]
    strays: tuple[Stray, ...] = ()
    """The indices that led to it. In a variable, there is exactly one."""


class Cursor(NamedTuple):
    """An iterator. Its position is a variable, and the rest never changes."""

    position: Operand
    length: Operand
    source: Value


def operands_of(value: Value) -> Iterator[Operand]:
    if isinstance(value, tuple):
        for part in value:
            yield from operands_of(part)
    elif isinstance(value, Register | np.generic):
        yield value


def mapped(function: Callable[[Operand], Operand], value: Value) -> Value:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(mapped(function, part) for part in value)
    return function(value) if isinstance(value, Register | np.generic) else value


def number(value: Any, of: Type) -> Value:
    constant: Any = np.array(value).astype(dtype_of(of))[()]
    return Complex(constant.real, constant.imag) if isinstance(of, types.Complex) else constant


def blank(of: Type) -> Value:
    """Zeros, laid out as a variable of this type is."""
    of = types.unliteral(of)
    if isinstance(of, (*SCALARS, types.EnumMember)):
        return number(0, of)
    if isinstance(of, types.Array | types.Record):
        axes = (ZERO,) * getattr(of, "ndim", 0)
        return View(ZERO, axes, axes, (NO_STRAY,))
    if isinstance(of, STRINGS):
        return (blank(character_of(of)),) * of.count
    if isinstance(of, types.Optional):
        return np.False_, blank(of.type)
    if isinstance(of, types.BaseTuple | Fields):
        return tuple(map(blank, of.fields.values() if isinstance(of, Fields) else of))
    if isinstance(of, types.RangeType | types.SliceType):
        return ZERO, ZERO, ONE
    if isinstance(of, types.IteratorType):
        return Cursor(ZERO, ZERO, _blank_source(of))
    if isinstance(of, Method | types.Pair):
        return blank(of.owner if isinstance(of, Method) else of.first_type)
    return None


def _blank_source(of: Type) -> Value:
    if isinstance(of, types.RangeIteratorType):
        return ZERO, ZERO, ONE
    if isinstance(of, types.EnumerateType):
        return blank(of.source_type), ZERO
    if isinstance(of, types.ZipType):
        return tuple(map(blank, of.source_types))
    if isinstance(of, types.NumpyNdIndexType):
        return (ZERO,) * of.ndim
    return blank(of.container if isinstance(of, types.UniTupleIter) else of.array_type)
