"""Arithmetic, comparisons and the other operators."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.python import bfloats, numbers, views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import BFLOAT16, SCALARS, dtype_of, present
from cudalearn.sim.python.numbers import Emitter, applying
from cudalearn.sim.python.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type
from cudalearn.sim.python.rules import library
from cudalearn.sim.python.rules.rule import (
    Rule,
    by_numpy,
    computed,
    inlined,
    invoke,
    known,
    numba_signature,
    rule_for,
    unsuitable,
)
from cudalearn.sim.python.values import Value, View, operands_of

Operator = Callable[..., Any]
_ARITHMETIC = dict(
    zip(
        "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul".split(),
        "+ - * / // % ** << >> & | ^ @".split(),
        strict=True,
    )
)
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_UNARY = {"neg": "-", "pos": "+", "invert": "~"}
_SYMBOLS = {
    getattr(operator, name): f"`{symbol}`"
    for name, symbol in (_ARITHMETIC | _COMPARISONS | _UNARY).items()
} | {abs: "abs", divmod: "divmod"}
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod, divmod)
_IN_BFLOAT16 = [
    getattr(operator, name) for name in (*"add sub mul truediv neg pos".split(), *_COMPARISONS)
]
_COMPLEX_FLOPS = {operator.add: 2, operator.sub: 2, operator.mul: 6, operator.truediv: 11}
_ON_REALS: dict[Operator, Emitter] = {
    **{getattr(operator, name): applying(name) for name in "add sub mul xor neg pow".split()},
    operator.truediv: applying("div"),
    operator.floordiv: numbers.floor_divide,
    operator.mod: numbers.remainder,
    divmod: numbers.divide_with_remainder,
    operator.lshift: applying("shl"),
    operator.rshift: applying("shr"),
    operator.and_: applying("and"),
    operator.or_: applying("or"),
    operator.invert: applying("not"),
    operator.pos: applying("copy"),
    abs: applying("abs"),
}
_ON_COMPLEX: dict[Operator, Emitter] = {
    **{getattr(operator, name): partial(numbers.partwise, name) for name in ("add", "sub", "neg")},
    operator.mul: numbers.complex_product,
    abs: lambda b, z: b("hypot", *z),
}


def _signature(function: Operator, *operands: Type) -> tuple[Type, tuple[Type, ...]]:
    operands = tuple(types.unliteral(present(operand)) for operand in operands)
    if any(isinstance(operand, types.Array) for operand in operands):
        raise Refusal(f"{_SYMBOLS[function]} on a whole array would make a new one", NO_ALLOCATION)
    if not all(isinstance(operand, (*SCALARS, types.IntEnumMember)) for operand in operands):
        raise unsuitable(_SYMBOLS[function], *operands)
    operands = tuple(o.dtype if isinstance(o, types.IntEnumMember) else o for o in operands)
    if set(operands) == {BFLOAT16} and function in _IN_BFLOAT16:
        return types.boolean if function.__name__ in _COMPARISONS else BFLOAT16, operands
    in_half = types.float16 in operands and set(operands) <= {types.float16, types.int8}
    signature = numba_signature(
        function, *([types.float32] * len(operands) if in_half else operands)
    )
    if signature is None:
        raise unsuitable(_SYMBOLS[function], *operands)
    if in_half and function not in (operator.pow, operator.floordiv, operator.mod, divmod):
        result = types.float16 if signature.return_type == types.float32 else signature.return_type
        return result, (types.float16,) * len(operands)
    return signature.return_type, tuple(signature.args)


def _are_real(parameters: tuple[Type, ...]) -> bool:
    return all(dtype_of(parameter).kind in "biuf" for parameter in parameters)


def _arithmetic(function: Operator, result: Type, parameters: tuple[Type, ...], flops: int) -> Rule:
    if result is BFLOAT16:
        return computed(result, bfloats.through_float32(_ON_REALS[function]), parameters, flops)
    if _are_real(parameters):
        is_squaring = function is operator.pow and isinstance(parameters[1], types.Integer)
        emitter = numbers.integer_power if is_squaring else _ON_REALS[function]
        return computed(result, emitter, parameters, flops)
    if function in _ON_COMPLEX and all(isinstance(t, types.Complex) for t in parameters):
        return computed(result, _ON_COMPLEX[function], parameters, flops)
    return by_numpy(function, result, parameters, flops)


def _binary(function: Operator, left: Type, right: Type) -> Rule:
    if function is operator.add and all(isinstance(t, types.BaseTuple) for t in (left, right)):
        return Rule(types.BaseTuple.from_types([*left, *right]), lambda _, a, b: (*a, *b))
    result, parameters = _signature(function, left, right)
    element = result[0] if function is divmod else result
    if function is operator.pow and isinstance(parameters[1], types.Integer):
        parameters = (result, parameters[1])
    elif _are_real(parameters):
        parameters = (element, element)
    flops = _COMPLEX_FLOPS.get(function, 1) if isinstance(result, types.Complex) else 1
    rule = _arithmetic(function, result, parameters, flops)

    def emit(builder: Builder, a: Value, b: Value) -> Value:
        if result == types.float64:
            builder.unit.float64_arithmetic.append((builder.site, (a, b)))
        if function in _DIVISIONS and builder.unit.debug:
            is_zero = builder("not", numbers.truth(builder, b))
            builder.throw_if(is_zero, ZeroDivisionError, "division by zero")
        return rule.emit(builder, a, b)

    return Rule(result, emit, parameters)


def _compare_tuples(function: Operator, left: Type, right: Type) -> Rule:
    for pair in zip(left, right, strict=False):
        _comparison(function, *pair)

    def emit(builder: Builder, a: Value, b: Value) -> Value:
        result: Value = np.bool_(function(len(left), len(right)))
        for k in reversed(range(min(len(left), len(right)))):
            pair = (a[k], left[k]), (b[k], right[k])
            differ, verdict = (invoke(builder, test, *pair)[0] for test in (operator.ne, function))
            result = builder("select", differ, verdict, result)
        return result

    return Rule(types.boolean, emit)


def _comparison(function: Operator, left: Type, right: Type) -> Rule:
    def both(kind: type) -> bool:
        return isinstance(left, kind) and isinstance(right, kind)

    if both(types.BaseTuple):
        return _compare_tuples(function, left, right)
    if both(types.StringLiteral):
        return known(function(left.literal_value, right.literal_value))
    if all(types.unliteral(operand) == types.unicode_type for operand in (left, right)):
        raise NotSimulated("comparing strings that are not constants")
    if function in (operator.eq, operator.ne):
        if both(types.DTypeSpec):
            return known(function(left.dtype, right.dtype))
        if both(types.EnumMember) and left == right:
            return computed(types.boolean, applying(function.__name__))
        if types.none in (left, right):
            return _identity(function is operator.eq, left, right)
    parameters = _signature(function, left, right)[1]
    if not _are_real(parameters):
        return by_numpy(function, types.boolean, parameters)
    compare: Emitter = partial(numbers.compare, function.__name__)
    if BFLOAT16 in parameters:
        compare = bfloats.through_float32(compare)
    return computed(types.boolean, compare, parameters)


def _unary(function: Operator, operand: Type) -> Rule:
    result, parameters = _signature(function, operand)
    if not _are_real(parameters) or result is BFLOAT16:
        return _arithmetic(function, result, parameters, 0)
    # It works in the operand's own type, and widens afterwards.
    emit, dtype = _ON_REALS[function], dtype_of(result)
    own = (result,) if parameters[0] == types.boolean else parameters
    return computed(result, lambda b, value: b.convert(emit(b, value), dtype), own)


def _identity(same: bool, left: Type, right: Type) -> Rule:
    if types.none in (left, right) and isinstance(
        other := right if left == types.none else left, types.Optional
    ):
        side = int(other is not left)
        return computed(types.boolean, lambda b, *values: b("ne", values[side][0], same))
    if types.unliteral(left) != types.unliteral(right) or left == types.none:
        return known((left == right) == same)
    if isinstance(left, types.Array):
        return computed(types.boolean, lambda b, x, y: b("eq", _same_view(b, x, y), same))
    return _comparison(operator.eq if same else operator.ne, left, right)


def _same_view(builder: Builder, first: View, second: View) -> Value:
    members = (operands_of(view._replace(strays=())) for view in (first, second))
    return reduce(partial(builder, "and"), map(partial(builder, "eq"), *members))


@rule_for(bool, operator.truth)
def truth(value: Type) -> Rule:
    if isinstance(value, types.Optional):
        inner = truth(value.type)
        return Rule(
            types.boolean, lambda b, v: b("and", v[0], inner.apply(b, [(v[1], value.type)]))
        )
    if isinstance(value, (*SCALARS, types.IntEnumMember)):
        return Rule(types.boolean, numbers.truth, [types.float32] if value is BFLOAT16 else None)
    if isinstance(value, types.BaseTuple | types.NoneType | types.StringLiteral):
        return known(bool(getattr(value, "literal_value", getattr(value, "types", ()))))
    raise unsuitable("a condition", value)


@rule_for(operator.not_)
def _negation(value: Type) -> Rule:
    rule = truth(value)
    return Rule(types.boolean, lambda b, v: b("not", rule.apply(b, [(v, value)])))


def _in_range(b: Builder, span: tuple[Value, Value, Value], value: Value) -> Value:
    start, _, step = span
    steps, rest = numbers.divide_with_remainder(b, b("sub", value, start), step)
    is_inside = b("and", b("ge", steps, 0), b("lt", steps, views.range_length(b, *span)))
    return b("and", b("eq", rest, 0), is_inside)


@rule_for(operator.contains)
def _contains(container: Type, item: Type) -> Rule:
    if isinstance(container, types.RangeType):
        return computed(types.boolean, _in_range, (container, types.int64))
    if isinstance(container, types.Array):
        return inlined(library.contains, container, item)
    if not isinstance(container, types.BaseTuple):
        raise unsuitable("`in`", item, container)
    for part in container:
        _comparison(operator.eq, part, item)

    def emit(builder: Builder, whole: Value, wanted: Value) -> Value:
        found: Value = np.False_
        for part in zip(whole, container, strict=True):
            equal, _ = invoke(builder, operator.eq, part, (wanted, item))
            found = builder("or", found, equal)
        return found

    return Rule(types.boolean, emit)


for _name in _ARITHMETIC:
    _function = getattr(operator, _name)
    rule_for(_function, getattr(operator, f"i{_name.rstrip('_')}"))(partial(_binary, _function))
for _name in _COMPARISONS:
    rule_for(getattr(operator, _name))(partial(_comparison, getattr(operator, _name)))
for _function in (operator.neg, operator.pos, operator.invert, abs):
    rule_for(_function)(partial(_unary, _function))
rule_for(divmod)(partial(_binary, divmod))
rule_for(pow)(partial(_binary, operator.pow))
rule_for(operator.is_)(partial(_identity, True))
rule_for(operator.is_not)(partial(_identity, False))
