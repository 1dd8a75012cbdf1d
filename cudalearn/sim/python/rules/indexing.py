"""Square brackets on arrays, records and tuples, and the loads and stores behind them."""

import operator
from functools import partial
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.ir.program import Access
from cudalearn.sim.python import numbers, views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.functions import is_dispatcher
from cudalearn.sim.python.kinds import DIM3, STRINGS, Thing, character_of, dtype_of, present
from cudalearn.sim.python.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type, describe
from cudalearn.sim.python.rules import library
from cudalearn.sim.python.rules.rule import (
    Rule,
    inlined,
    known,
    numba_signature,
    rule_for,
    stock_context,
)
from cudalearn.sim.python.values import Complex, Value, View

_WHOLE_NUMBERS = (
    "Divide with // rather than /, or convert with int(...). In a kernel, math.floor and\n"
    "math.ceil give floats, and so does uint64 mixed with a signed integer."
)


def field(builder: Builder, view: Value, start: int, of: Type) -> Value:
    shape, element = (of.shape, of.dtype) if isinstance(of, types.NestedArray) else ((), of)
    return views.field(builder, view, start, shape, dtype_of(element).itemsize)


def _complex_parts(builder: Builder, view: Value, of: Type) -> list[Value]:
    part = of.underlying_float
    return [field(builder, view, start, part) for start in (0, part.bitwidth // 8)]


def _characters(builder: Builder, view: Value, of: Type) -> list[Value]:
    character = character_of(of)
    return [field(builder, view, k * character.bitwidth // 8, character) for k in range(of.count)]


def read(
    builder: Builder, view: Value, of: Type, is_read_only: bool = False, is_volatile: bool = False
) -> Value:
    """The value at a view. Records and arrays stay views until a number is taken from them."""
    if isinstance(of, types.Record | types.Array):
        return view
    if isinstance(of, types.Complex):
        parts = _complex_parts(builder, view, of)
        return Complex(*(read(builder, part, of.underlying_float) for part in parts))
    if isinstance(of, STRINGS):
        return tuple(read(builder, c, character_of(of)) for c in _characters(builder, view, of))
    builder.charge()
    how = Access("load", dtype_of(of), is_read_only=is_read_only, is_volatile=is_volatile)
    (value,) = views.access(builder, view, how)
    if of == types.float64:
        builder.unit.float64_by_choice.append(value)
    return value


def write(builder: Builder, view: Value, of: Type, value: Value) -> None:
    if isinstance(of, types.Record):
        for name in of.fields:
            start, part = of.offset(name), of.typeof(name)
            source = read(builder, field(builder, value, start, part), part)
            write(builder, field(builder, view, start, part), part, source)
    elif isinstance(of, types.Array):
        inlined(library.copy_into, of, of).emit(builder, view, value)
    elif isinstance(of, types.Complex):
        for part, number in zip(_complex_parts(builder, view, of), value, strict=True):
            write(builder, part, of.underlying_float, number)
    elif isinstance(of, STRINGS):
        for place, character in zip(_characters(builder, view, of), value, strict=True):
            write(builder, place, character_of(of), character)
    else:
        builder.charge()
        views.access(builder, view, Access("store", dtype_of(of)), value)


def _parts(index: Type) -> list[Type]:
    return list(index) if isinstance(index, types.BaseTuple) else [index]


def packed(view: View, array: Type) -> View:
    """The view with the stride that its type implies, which saves a multiplication."""
    if array.layout != "C" or not array.ndim:
        return view
    return view._replace(strides=(*view.strides[:-1], np.int64(dtype_of(array.dtype).itemsize)))


def subscript(builder: Builder, view: View, array: Type, index: Value, of: Type) -> View:
    kinds = _parts(of)
    steps: list[tuple[views.Step, Value]] = []
    for kind, value in zip(
        kinds, index if isinstance(of, types.BaseTuple) else [index], strict=True
    ):
        if isinstance(kind, types.SliceType):
            steps.append(("slice", value))
        elif kind == types.none:
            steps.append(("new axis", None))
        elif kind == types.ellipsis:
            named = sum(other not in (types.none, types.ellipsis) for other in kinds)
            steps += [("whole", None)] * (array.ndim - named)
        else:
            signed = getattr(types.unliteral(present(kind)), "signed", True)
            steps.append(
                ("signed" if signed else "unsigned", builder.cast(value, kind, types.int64))
            )
    return views.subscript(builder, packed(view, array), steps)


def indexed_type(array: Type, index: Type) -> Type:
    kinds = [types.unliteral(present(kind)) for kind in _parts(index)]
    for kind in kinds:
        if isinstance(kind, types.Array):
            raise Refusal("indexing with an array would make a new array", NO_ALLOCATION)
        if not isinstance(
            kind, types.Integer | types.SliceType | types.NoneType | types.EllipsisType
        ):
            cure = "Pick an axis, as in cuda.threadIdx.x." if kind == DIM3 else _WHOLE_NUMBERS
            raise Refusal(f"an index must be an integer, not {describe(kind)}", cure)
    if index == types.none:
        raise Refusal("None alone cannot be an index", "Write a[None, :].")
    if (used := sum(isinstance(k, types.Integer | types.SliceType) for k in kinds)) > array.ndim:
        raise Refusal(f"{describe(array)} cannot take {used} indices", "Give one for each axis.")
    plain = types.BaseTuple.from_types(kinds) if isinstance(index, types.BaseTuple) else kinds[0]
    if (signature := numba_signature(operator.getitem, array, plain)) is None:
        raise Refusal(f"{describe(array)} cannot be indexed with {describe(index)}")
    return signature.return_type


def record_field(owner: Type, name: str) -> tuple[int, Type, Type]:
    """A field's offset and type, and the type of taking it from a record or an array of them."""
    record = owner.dtype if isinstance(owner, types.Array) else owner
    if name not in record.fields:
        raise Refusal(f"{describe(record)} has no field `{name}`")
    found = result = record.typeof(name)
    element = found.dtype if isinstance(found, types.NestedArray) else found
    if record.offset(name) % dtype_of(element).alignment:
        raise Refusal(
            f"the field `{name}` starts at byte {record.offset(name)}, which is not aligned for "
            f"{element}",
            "Make the record's type with np.dtype([...], align=True).",
        )
    if isinstance(owner, types.Array):
        nested = isinstance(found, types.NestedArray)
        axes = owner.ndim + (found.ndim if nested else 0)
        result = owner.copy(dtype=found.dtype if nested else found, ndim=axes, layout="A")
    return record.offset(name), found, result


def read_field(owner: Type, name: str) -> Rule:
    start, found, result = record_field(owner, name)
    return Rule(result, lambda b, view, *_: read(b, field(b, view, start, found), result))


def _assignment(target: Type, value: Type) -> Rule:
    """Stores a value in a view of type `target`, an element or an array."""
    if isinstance(target, types.Array):
        if isinstance(value, types.Array):
            raise Refusal(
                "a kernel cannot assign one array to another", "Copy the elements in a loop."
            )
        if isinstance(value, types.BaseTuple):
            return inlined(library.assign_each, target, value)
        _assignment(target.dtype, value)
        return inlined(library.fill, target, value)
    if isinstance(value, types.Array) and not value.ndim:
        raise NotSimulated("storing an array with no axes")
    if not stock_context().can_convert(types.unliteral(present(value)), target):
        cure = "Give it an index for every axis." if isinstance(value, types.Array) else ""
        raise Refusal(
            f"{describe(value)} cannot be stored in an element of {describe(target)}", cure
        )
    return Rule(types.none, lambda b, view, v: write(b, view, target, b.cast(v, value, target)))


def write_field(owner: Type, name: str, value: Type) -> Rule:
    start, found, result = record_field(owner, name)
    if isinstance(found, types.NestedArray) and isinstance(value, types.Array):
        return Rule(
            types.none, lambda b, view, v: write(b, field(b, view, start, found), result, v)
        )
    rule = _assignment(result, value)
    return Rule(types.none, lambda b, view, v: rule.emit(b, field(b, view, start, found), v))


def _field_name(owner: Type, index: Type) -> str | None:
    if isinstance(owner, types.Record) and isinstance(index, types.IntegerLiteral):
        return str(list(owner.fields)[index.literal_value])
    has_fields = isinstance(owner.dtype if isinstance(owner, types.Array) else owner, types.Record)
    return index.literal_value if has_fields and isinstance(index, types.StringLiteral) else None


def static_item(value: Type, index: Any) -> Rule | None:
    """A constant index or slice of a tuple, whose members may differ in type."""
    if isinstance(value, types.EnumClass) and isinstance(index, str):
        return known(value.instance_class[index])
    if not isinstance(value, types.BaseTuple) or not isinstance(index, int | slice):
        return None
    if isinstance(index, slice):
        kept = range(len(value))[index]
        result = types.BaseTuple.from_types([value[k] for k in kept])
        return Rule(result, lambda _b, whole, *_: tuple(whole[k] for k in kept))
    if not -len(value) <= index < len(value):
        raise Refusal(
            f"{describe(value)} has no item {index}",
            "A shape has one item for each axis of its array.",
        )
    return Rule(value[index], lambda _b, whole, *_: whole[index])


def pick(builder: Builder, members: tuple[Value, ...], index: Value) -> Value:
    result = members[0]
    for place, member in enumerate(members[1:], 1):
        result = builder.choose(builder("eq", index, place), member, result)
    return result


def _tuple_item(length: int, b: Builder, members: Value, index: Value) -> Value:
    b.charge()
    is_outside = b("or", b("lt", index, -length), b("ge", index, length))
    b.check("check_tuple_index", is_outside, index, detail=length)
    return pick(b, members, numbers.remainder(b, index, np.int64(length)))


def _element_of_flat(flat: Type, builder: Builder, view: Value, position: Value) -> Value:
    array, indices = flat.array_type, views.unravel(builder, position, view.shape)
    return subscript(builder, view, array, indices, types.UniTuple(types.int64, array.ndim))


@rule_for(operator.getitem)
def get_item(container: Type, index: Type) -> Rule:
    owner = present(container)
    if (name := _field_name(owner, index)) is not None:
        return read_field(owner, name)
    if isinstance(owner, types.Array):
        result = indexed_type(owner, index)
        return Rule(
            result,
            lambda b, v, i: read(b, subscript(b, v, owner, i, index), result),
            (owner, index),
        )
    if isinstance(owner, types.NumpyFlatType) and isinstance(index, types.Integer):
        result = owner.array_type.dtype
        return Rule(
            result,
            lambda b, v, i: read(b, _element_of_flat(owner, b, v.source, i), result),
            (owner, types.int64),
        )
    if isinstance(index, types.IntegerLiteral) and (
        rule := static_item(owner, index.literal_value)
    ):
        return rule
    if isinstance(owner, types.BaseTuple) and isinstance(index, types.Integer):
        if not isinstance(plain := types.unliteral(owner), types.BaseTuple) or len(set(plain)) != 1:
            raise Refusal(f"{describe(owner)} mixes types, so its index must be a constant")
        return Rule(plain[0], partial(_tuple_item, len(plain)), (plain, types.int64))
    if isinstance(owner, Thing) and is_dispatcher(owner.thing):
        raise Refusal(
            "a kernel cannot launch a kernel", "Call a device function: no square brackets."
        )
    if isinstance(owner, types.CPointer):
        raise NotSimulated("pointers")
    if types.unliteral(owner) == types.unicode_type:
        raise NotSimulated("indexing a string")
    raise Refusal(f"{describe(owner)} cannot be indexed with {describe(index)}")


def require_writable(array: Type) -> None:
    if not array.mutable:
        raise Refusal(
            "this array is read-only",
            "A NumPy array from outside the kernel is frozen into constant memory. To write to\n"
            "an array, pass it as an argument.",
        )


@rule_for(operator.setitem)
def set_item(container: Type, index: Type, value: Type) -> Rule:
    owner = present(container)
    if (name := _field_name(owner, index)) is not None:
        rule = write_field(owner, name, value)
        return Rule(types.none, lambda b, view, _, v: rule.emit(b, view, v))
    if isinstance(owner, types.NumpyFlatType) and isinstance(index, types.Integer):
        require_writable(owner.array_type)
        rule = _assignment(owner.array_type.dtype, value)
        return Rule(
            types.none,
            lambda b, flat, i, v: rule.emit(b, _element_of_flat(owner, b, flat.source, i), v),
            (owner, types.int64, value),
        )
    if not isinstance(owner, types.Array):
        raise Refusal(f"the items of {describe(owner)} cannot be assigned", "Only an array's can.")
    require_writable(owner)
    rule = _assignment(indexed_type(owner, index), value)
    return Rule(
        types.none,
        lambda b, view, i, v: rule.emit(b, subscript(b, view, owner, i, index), v),
        (owner, index, value),
    )
