"""The array methods and NumPy functions that need no new memory: reductions and views."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.python import objects, views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import NUMBERS, Fields, dtype_of, element_type, type_of_dtype
from cudalearn.sim.python.refusal import NO_ALLOCATION, Refusal, Type, describe
from cudalearn.sim.python.rules import indexing, library
from cudalearn.sim.python.rules.rule import Rule, inlined, rule_for, unsuitable
from cudalearn.sim.python.values import Value, blank

METHODS: dict[str, Callable[..., Rule]] = {}


def _offer(name: str, maker: Callable[..., Rule], method: bool = True) -> None:
    rule_for(getattr(np, name))(maker)
    if method:
        METHODS[name] = maker


def _require_numbers(name: str, array: Type, axis: Type | None = None) -> None:
    if not isinstance(array, types.Array) or not isinstance(array.dtype, NUMBERS):
        raise unsuitable(f"np.{name}", array)
    if axis is not None:
        raise Refusal(f"{name} along an axis would make a new array", NO_ALLOCATION)


def _accumulated(name: str, python: Callable[..., Any], a: Type, axis: Type | None = None) -> Rule:
    _require_numbers(name, a, axis)
    kind = a.dtype
    if not isinstance(kind, types.Float | types.Complex):
        unsigned = isinstance(kind, types.Integer) and not kind.signed
        whole = python in (library.total, library.product)
        kind = types.float64 if not whole else types.uint64 if unsigned else types.int64
    elif name.startswith("nan") and python is library.mean:
        kind = types.float64
    rule = inlined(python, a, kind, types.boolean)

    def emit(builder: Builder, view: Value) -> Value:
        start = objects.load(builder, int(python is library.product), kind)
        skip_nan = objects.load(builder, name.startswith("nan"), types.boolean)
        return rule.emit(builder, view, start, skip_nan)

    return Rule(rule.result, emit)


def _searched(name: str, python: Callable[..., Any], a: Type, axis: Type | None = None) -> Rule:
    _require_numbers(name, a, axis)
    return inlined(python, a)


for _name, _python in (
    ("sum", library.total),
    ("prod", library.product),
    ("mean", library.mean),
    ("var", library.variance),
    ("std", library.deviation),
):
    _offer(_name, partial(_accumulated, _name, _python))
    _offer(f"nan{_name}", partial(_accumulated, f"nan{_name}", _python), method=False)
_offer("average", partial(_accumulated, "average", library.mean), method=False)
_offer("argmax", partial(_searched, "argmax", library.argmax))
_offer("argmin", partial(_searched, "argmin", library.argmin))
_offer("any", partial(_searched, "any", library.any_true))
_offer("all", partial(_searched, "all", library.all_true))
_offer("count_nonzero", partial(_searched, "count_nonzero", library.count_nonzero), method=False)


@rule_for(np.searchsorted)
def _searchsorted(a: Type, v: Type, side: Type | None = None) -> Rule:
    _require_numbers("searchsorted", a, v if isinstance(v, types.Array) else None)
    right = getattr(side, "literal_value", "left") == "right"
    rule = inlined(library.search_right if right else library.search_left, a, v)
    return Rule(rule.result, lambda builder, view, wanted, *_: rule.emit(builder, view, wanted))


def _unpacked(arguments: tuple[Type, ...]) -> tuple[bool, tuple[Type, ...]]:
    """Shapes and axes may come as one tuple or one by one."""
    packed = len(arguments) == 1 and isinstance(arguments[0], types.BaseTuple)
    return packed, tuple(arguments[0]) if packed else arguments


def transposed(array: Type, *axes: Type) -> Rule:
    given = _unpacked(axes)[1]
    if not all(isinstance(axis, types.IntegerLiteral) for axis in given):
        raise Refusal("the axes of a transpose must be constants")
    order = tuple(axis.literal_value for axis in given) or tuple(reversed(range(array.ndim)))
    layout = "A" if given else {"C": "F", "F": "C"}.get(array.layout, "A")
    result = array.copy(layout=layout) if array.ndim > 1 else array
    return Rule(result, lambda _b, view, *_: views.permuted(view, order))


def _reshape(array: Type, *shape: Type) -> Rule:
    packed, extents = _unpacked(shape)
    if array.layout != "C" or not all(isinstance(extent, types.Integer) for extent in extents):
        raise Refusal(
            f"{describe(array)} must be contiguous to be reshaped, and the shape integers"
        )

    def emit(builder: Builder, view: Value, *values: Value) -> Value:
        wanted = values[0] if packed else values
        result = views.reshaped(builder, view, wanted, dtype_of(array.dtype).itemsize)
        differs = builder("ne", views.size(builder, view), views.size(builder, result))
        builder.throw_if(differs, ValueError, "reshape must keep the size")
        return result

    count = len(extents)
    parameters = [types.UniTuple(types.int64, count)] if packed else [types.int64] * count
    return Rule(array.copy(ndim=count), emit, [array, *parameters])


def _view(array: Type, dtype: Type) -> Rule:
    if (element := element_type(dtype)) is None:
        raise unsuitable(".view", dtype)
    old, new = dtype_of(array.dtype).itemsize, dtype_of(element).itemsize
    axis = 0 if array.layout == "F" else -1
    return Rule(
        array.copy(dtype=element), lambda b, view, _: views.retyped(b, view, old, new, axis)
    )


def _fill(array: Type, value: Type) -> Rule:
    indexing.require_writable(array)
    return inlined(library.fill, array, value)


METHODS.update(transpose=transposed, reshape=_reshape, view=_view, fill=_fill)
METHODS["item"] = lambda array: inlined(library.only_item, array)


def part_of(imaginary: bool, value: Type) -> Rule:
    """`.real` or `.imag` of a number or an array."""
    element = types.unliteral(getattr(value, "dtype", value))
    if not isinstance(element, NUMBERS):
        raise unsuitable("np.imag" if imaginary else "np.real", value)
    part = getattr(element, "underlying_float", element)
    if not isinstance(value, types.Array):
        if part == element:
            return Rule(part, lambda _, real: blank(part) if imaginary else real)
        return Rule(part, lambda _, number: number[imaginary])
    if imaginary and part == element:
        raise Refusal(".imag of a real array would make a new array", NO_ALLOCATION)
    start = imaginary * dtype_of(part).itemsize
    return Rule(
        value.copy(dtype=part, layout="A"), lambda b, view: indexing.field(b, view, start, part)
    )


rule_for(np.real)(partial(part_of, False))
rule_for(np.imag)(partial(part_of, True))


@rule_for(np.shape)
def shape_of(a: Type) -> Rule:
    if not isinstance(a, types.Array):
        raise unsuitable("np.shape", a)
    return Rule(types.UniTuple(types.int64, a.ndim), lambda _, view: view.shape)


@rule_for(np.size)
def size_of(a: Type) -> Rule:
    if not isinstance(a, types.Array):
        raise unsuitable("np.size", a)
    return Rule(types.int64, views.size)


def _limits(info: Callable[..., Any], names: str, dtype: Type) -> Rule:
    element = element_type(dtype)
    if not isinstance(element, types.Float if info is np.finfo else types.Integer):
        raise unsuitable(f"np.{info.__name__}", dtype)
    facts = {name: np.asarray(getattr(info(dtype_of(element)), name))[()] for name in names.split()}
    fields = tuple((name, type_of_dtype(fact.dtype)) for name, fact in facts.items())
    result = Fields(f"np.{info.__name__}({element})", fields)
    return Rule(result, lambda *_: tuple(facts.values()))


rule_for(np.finfo)(partial(_limits, np.finfo, "min max eps epsneg tiny resolution bits nmant nexp"))
rule_for(np.iinfo)(partial(_limits, np.iinfo, "min max bits"))
