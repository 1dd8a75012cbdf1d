"""What follows a dot."""

import difflib
from collections.abc import Callable, Iterable
from functools import partial
from types import ModuleType

import numpy as np
from numba.core import types

from cudalearn.sim import symbols
from cudalearn.sim.python import numbers, objects, views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import (
    GRID_GROUP,
    NUMBERS,
    Fields,
    Method,
    dtype_of,
    element_type,
    present,
)
from cudalearn.sim.python.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type, describe
from cudalearn.sim.python.rules import array_functions, indexing, iteration, synchronisation
from cudalearn.sim.python.rules.rule import Rule, computed, known, unsuitable
from cudalearn.sim.python.values import Value


def _method(owner: Type, name: str, rule: Callable[..., Rule]) -> Rule:
    return Rule(Method(owner, name, rule), lambda _, value: value)


def _unknown(owner: str, name: str, options: Iterable[str]) -> Refusal:
    by_lower = {option.lower(): option for option in options}
    close = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0.7)
    cure = f"Did you mean `{by_lower[close[0]]}`?" if close else ""
    return Refusal(f"{owner} has no attribute `{name}`", cure)


def _of_module(module: ModuleType, name: str) -> Rule:
    label = "cuda" if module.__name__ == objects.SIMULATED_CUDA else module.__name__
    try:
        value = getattr(module, name)
    except symbols.NotSimulatedError:
        raise NotSimulated(f"{label}.{name}") from None
    except AttributeError:
        raise _unknown(label, name, dir(module)) from None
    result = objects.type_of(value)

    def emit(builder: Builder, _: Value) -> Value:
        return objects.load(
            builder, builder.unit.frozen((module, name), lambda: value), result, name
        )

    return Rule(result, emit)


def _of_array(array: Type, name: str) -> Rule:
    itemsize = dtype_of(array.dtype).itemsize
    plain: dict[str, Callable[[], Rule]] = {
        "shape": lambda: array_functions.shape_of(array),
        "size": lambda: array_functions.size_of(array),
        "strides": lambda: Rule(types.UniTuple(types.int64, array.ndim), lambda _, v: v.strides),
        "ndim": lambda: known(array.ndim),
        "itemsize": lambda: known(itemsize),
        "nbytes": lambda: Rule(types.int64, lambda b, v: b("mul", views.size(b, v), itemsize)),
        "dtype": lambda: Rule(types.DType(array.dtype), lambda *_: None),
        "T": lambda: array_functions.transposed(array),
        "real": lambda: array_functions.part_of(False, array),
        "imag": lambda: array_functions.part_of(True, array),
        "flat": lambda: iteration.over_elements(types.NumpyFlatType(array)),
    }
    if name in plain:
        return plain[name]()
    if name in array_functions.METHODS:
        return _method(array, name, array_functions.METHODS[name])
    if name in getattr(array.dtype, "fields", ()):
        return indexing.read_field(array, name)
    if name == "ctypes":
        raise NotSimulated("pointers")
    if hasattr(np.ndarray, name) or name.startswith("copy_to"):
        cure = "Loop over the elements." if name in ("max", "min", "dot", "sort") else NO_ALLOCATION
        raise Refusal(f"an array's .{name} is not available in kernels", cure)
    raise _unknown(describe(array), name, [*plain, *array_functions.METHODS])


def _reinterpreted(number: Type, dtype: Type) -> Rule:
    target = element_type(dtype)
    if not isinstance(target, NUMBERS) or dtype_of(target).itemsize != dtype_of(number).itemsize:
        raise unsuitable(f".view of {number}", dtype)
    if not all(isinstance(kind, types.Integer | types.Float) for kind in (number, target)):
        raise NotSimulated(f".view of {number} as {target}")
    return Rule(target, lambda builder, value, _: builder.reinterpret(value, dtype_of(target)))


def _of_number(number: Type, name: str) -> Rule | None:
    if name in ("real", "imag"):
        return array_functions.part_of(name == "imag", number)
    methods: dict[str, Callable[..., Rule]] = {
        "conjugate": lambda value: Rule(value, numbers.conjugate),
        "item": lambda value: Rule(value, lambda _, same: same),
        "view": _reinterpreted,
    }
    if isinstance(number, types.Integer):
        methods["bit_count"] = lambda value: computed(value, numbers.applying("popcount"))
    return _method(number, name, methods[name]) if name in methods else None


def _member(names: Iterable[str], kinds: Iterable[Type], name: str) -> Rule | None:
    for place, (candidate, kind) in enumerate(zip(names, kinds, strict=True)):
        if candidate == name:
            return Rule(kind, partial(lambda k, _, whole: whole[k], place))
    return None


def _of_other(owner: Type, name: str) -> Rule | None:
    if isinstance(owner, NUMBERS):
        return _of_number(owner, name)
    if owner == GRID_GROUP and name == "sync":
        return _method(owner, name, synchronisation.grid_barrier)
    if isinstance(owner, Fields):
        return _member(owner.fields, owner.fields.values(), name)
    if isinstance(owner, types.BaseNamedTuple):
        return _member(owner.fields, owner, name)
    if isinstance(owner, types.RangeType | types.SliceType):
        return _member(("start", "stop", "step"), [types.int64] * 3, name)
    if isinstance(owner, types.DType) and name == "type":
        return Rule(types.NumberClass(owner.dtype), lambda *_: None)
    if isinstance(owner, types.EnumClass) and name in owner.instance_class.__members__:
        return known(owner.instance_class[name])
    if isinstance(owner, types.EnumMember) and name == "value":
        return Rule(owner.dtype, lambda _, value: value)
    if owner == types.unicode_type or (isinstance(owner, types.BaseTuple) and name == "index"):
        raise NotSimulated(f".{name} of {describe(owner)}")
    return None


def resolve(given: Type, name: str) -> Rule:
    owner = present(given)
    if isinstance(owner, types.Module):
        return _of_module(owner.pymod, name)
    if isinstance(owner, types.Array):
        rule: Rule | None = _of_array(owner, name)
    elif isinstance(owner, types.Record):
        rule = indexing.read_field(owner, name)
    else:
        rule = _of_other(types.unliteral(owner), name)
    if rule is None:
        raise _unknown(describe(owner), name, getattr(owner, "fields", ()))
    return Rule(rule.result, rule.emit, [owner])


def resolve_assignment(owner: Type, name: str, value: Type) -> Rule:
    if not isinstance(owner, types.Record):
        raise Refusal(f".{name} of {describe(owner)} cannot be assigned")
    return indexing.write_field(owner, name, value)
