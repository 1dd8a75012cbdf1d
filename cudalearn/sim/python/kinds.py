"""Numba types for things that only CUDA has, and questions about types."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba.core import types
from numba.core.typeconv import Conversion
from numba.np import numpy_support

from cudalearn.sim.python.refusal import NotSimulated, Type

NUMBERS = (types.Number, types.Boolean)
SCALARS = (*NUMBERS, types.NPDatetime, types.NPTimedelta)


class Thing(types.Type):
    """A Python object known when compiling, usually a function. Its value in a kernel is None."""

    def __init__(self, thing: Any, name: str) -> None:
        self.thing = thing
        super().__init__(name)

    @property
    def key(self) -> int:
        return id(self.thing)


class Method(types.Type):
    """A method taken from `owner`, which is its value in a kernel."""

    def __init__(self, owner: Type, name: str, rule: Callable[..., Any]) -> None:
        self.owner, self.rule = owner, rule
        super().__init__(f"the method .{name}")

    @property
    def key(self) -> tuple[Type, str]:
        return self.owner, self.name


class Fields(types.Type):
    """A bundle of numbers that are reached by name, such as `threadIdx`. Its value is a tuple."""

    def __init__(self, name: str, fields: tuple[tuple[str, Type], ...]) -> None:
        self.fields = dict(fields)
        super().__init__(name)


class _Bfloat16(types.Number):
    bitwidth = 16

    def can_convert_from(self, _context: Any, other: Type) -> Any:
        if isinstance(other, types.Float | types.Integer):
            return Conversion.safe if other.bitwidth == 8 else Conversion.unsafe
        return None

    def can_convert_to(self, _context: Any, other: Type) -> Any:
        if isinstance(other, types.Float | types.Integer):
            is_safe = isinstance(other, types.Float) and other.bitwidth > 16
            return Conversion.safe if is_safe else Conversion.unsafe
        return None

    def unify(self, _context: Any, _other: Type) -> None:
        """A variable that holds one holds nothing else."""


BFLOAT16 = _Bfloat16("bfloat16")
STRINGS = (types.CharSeq, types.UnicodeCharSeq)
"""The elements of arrays of text. Such a value is a tuple of characters."""
DIM3 = Fields("a triple with .x, .y and .z", tuple((axis, types.int32) for axis in "xyz"))
GRID_GROUP = Fields("the grid", ())


def dtype_of(value: Type) -> np.dtype[Any]:
    value = types.unliteral(value)
    if isinstance(value, types.EnumMember):
        value = value.dtype
    if value is BFLOAT16:
        return np.dtype(np.uint16)
    if not isinstance(value, (*SCALARS, *STRINGS, types.Record)):
        raise NotSimulated(f"values of type {value}")
    return np.dtype(numpy_support.as_dtype(value))


def type_of_dtype(dtype: Any) -> Type:
    dtype = np.dtype(dtype)
    # ml_dtypes has the first. The second stands for a tensor's, since NumPy has none.
    if dtype.name == "bfloat16" or dtype.names == ("bfloat16",):
        return BFLOAT16
    return numpy_support.from_dtype(dtype)


def character_of(text: Type) -> Type:
    return types.uint8 if isinstance(text, types.CharSeq) else types.uint32


def element_type(specification: Type) -> Type | None:
    """What a `dtype` argument names, or None if it names no type."""
    if isinstance(specification, types.DTypeSpec):
        return specification.dtype
    if isinstance(specification, types.TypeRef):
        return specification.instance_type
    if isinstance(specification, types.StringLiteral):
        with suppress(TypeError):
            return type_of_dtype(specification.literal_value)
    return None


def present(value: Type) -> Type:
    """The type of a value that may be None, when it is not."""
    return value.type if isinstance(value, types.Optional) else value
