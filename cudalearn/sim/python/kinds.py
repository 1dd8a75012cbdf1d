"""Numba types for things that only CUDA has, and questions about types."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numba.core import types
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


DIM3 = Fields("a triple with .x, .y and .z", tuple((axis, types.int32) for axis in "xyz"))
GRID_GROUP = Fields("the grid", ())


def dtype_of(value: Type) -> np.dtype[Any]:
    value = types.unliteral(value)
    if isinstance(value, types.EnumMember):
        value = value.dtype
    if not isinstance(value, (*SCALARS, types.Record)):
        raise NotSimulated(f"values of type {value}")
    return np.dtype(numpy_support.as_dtype(value))


def type_of_dtype(dtype: Any) -> Type:
    return numpy_support.from_dtype(np.dtype(dtype))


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
