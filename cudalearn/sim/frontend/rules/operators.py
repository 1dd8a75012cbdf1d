"""Arithmetic, comparisons and the other operators."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.engine import arithmetic, views
from cudalearn.sim.frontend.builder import Builder
from cudalearn.sim.frontend.kinds import SCALARS, dtype_of, present
from cudalearn.sim.frontend.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type
from cudalearn.sim.frontend.rules import library
from cudalearn.sim.frontend.rules.rule import (
    Rule,
    computed,
    free,
    inlined,
    invoke,
    known,
    numba_signature,
    rule_for,
    unsuitable,
)
from cudalearn.sim.program import Register, Value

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
_COMPLEX_FLOPS = {operator.add: 2, operator.sub: 2, operator.mul: 6, operator.truediv: 11}


def _signature(function: Operator, *operands: Type) -> tuple[Type, tuple[Type, ...]]:
    operands = tuple(types.unliteral(present(operand)) for operand in operands)
    if any(isinstance(operand, types.Array) for operand in operands):
        raise Refusal(f"{_SYMBOLS[function]} on a whole array would make a new one", NO_ALLOCATION)
    if not all(isinstance(operand, (*SCALARS, types.IntEnumMember)) for operand in operands):
        raise unsuitable(_SYMBOLS[function], *operands)
    operands = tuple(o.dtype if isinstance(o, types.IntEnumMember) else o for o in operands)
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


def _implementation(function: Operator, result: Type, parameters: tuple[Type, ...]) -> Operator:
    if function is operator.pow and isinstance(parameters[1], types.Integer):
        return arithmetic.integer_power
    if function is operator.pow and isinstance(result, types.Float):
        return arithmetic.in_double(np.power, dtype_of(result))
    if function is operator.mod and isinstance(result, types.Integer):
        return arithmetic.integer_remainder
    return function


def _binary(function: Operator, left: Type, right: Type) -> Rule:
    if function is operator.add and all(isinstance(t, types.BaseTuple) for t in (left, right)):
        return free(types.BaseTuple.from_types([*left, *right]), operator.add)
    result, parameters = _signature(function, left, right)
    element = result[0] if function is divmod else result
    if function is operator.pow and isinstance(parameters[1], types.Integer):
        parameters = (result, parameters[1])
    elif all(isinstance(parameter, types.Integer) for parameter in parameters):
        parameters = (element, element)
    flops = _COMPLEX_FLOPS.get(function, 1) if isinstance(result, types.Complex) else 1
    rule = computed(result, _implementation(function, result, parameters), parameters, flops)

    def emit(builder: Builder, a: Register, b: Register) -> Register:
        if result == types.float64:
            builder.float64_arithmetic.append((builder.site, (a, b)))
        if function in _DIVISIONS and builder.unit.debug:
            builder.throw_if(builder.pure(np.logical_not, b), ZeroDivisionError, "division by zero")
        return rule.emit(builder, a, b)

    return Rule(result, emit, parameters)


def _compare_tuples(function: Operator, left: Type, right: Type) -> Rule:
    for pair in zip(left, right, strict=False):
        _comparison(function, *pair)

    def emit(builder: Builder, a: Register, b: Register) -> Register:
        result = builder.constant(np.bool_(function(len(left), len(right))))
        for k in reversed(range(min(len(left), len(right)))):
            pair = (builder.item(a, k), left[k]), (builder.item(b, k), right[k])
            differ, verdict = (invoke(builder, test, *pair)[0] for test in (operator.ne, function))
            result = builder.pure(arithmetic.select, differ, verdict, result)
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
            return computed(types.boolean, function)
        if types.none in (left, right):
            return _identity(function is operator.eq, left, right)
    return computed(types.boolean, function, _signature(function, left, right)[1])


def _unary(function: Operator, operand: Type) -> Rule:
    result, parameters = _signature(function, operand)
    if parameters[0] == types.boolean:
        parameters = (result,)
    dtype = dtype_of(result)
    return computed(result, lambda value: function(value).astype(dtype, copy=False), parameters)


def _identity(same: bool, left: Type, right: Type) -> Rule:
    if types.none in (left, right) and isinstance(
        other := right if left == types.none else left, types.Optional
    ):
        side = int(other is not left)
        return computed(types.boolean, lambda *values: values[side][0] != same)
    if types.unliteral(left) != types.unliteral(right) or left == types.none:
        return known((left == right) == same)
    if isinstance(left, types.Array):
        return computed(types.boolean, lambda a, b: _same_view(a, b) == same)
    return _comparison(operator.eq if same else operator.ne, left, right)


def _same_view(a: views.View, b: views.View) -> Value:
    same = np.True_
    for x, y in zip((a[0], a[1], *a[2], *a[3]), (b[0], b[1], *b[2], *b[3]), strict=True):
        same = same & (x == y)
    return same


@rule_for(bool, operator.truth)
def truth(value: Type) -> Rule:
    if isinstance(value, types.Optional):
        inner = truth(value.type)
        return Rule(
            types.boolean,
            lambda b, v: b.pure(
                operator.and_,
                b.item(v, 0),
                inner.apply(b, [(b.cast(v, value, value.type), value.type)]),
            ),
        )
    if isinstance(value, (*SCALARS, types.IntEnumMember)):
        return (
            Rule(types.boolean, lambda _, v: v, None)
            if value == types.boolean
            else free(types.boolean, lambda v: v != 0)
        )
    if isinstance(value, types.BaseTuple | types.NoneType | types.StringLiteral):
        return known(bool(getattr(value, "literal_value", getattr(value, "types", ()))))
    raise unsuitable("a condition", value)


@rule_for(operator.not_)
def _negation(value: Type) -> Rule:
    rule = truth(value)
    return Rule(types.boolean, lambda b, v: b.pure(np.logical_not, rule.apply(b, [(v, value)])))


def _in_range(span: tuple[Value, Value, Value], value: Value) -> Value:
    start, _, step = span
    steps, rest = np.divmod(value - start, step)
    return (rest == 0) & (steps >= 0) & (steps < views.range_length(*span))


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

    def emit(builder: Builder, whole: Register, wanted: Register) -> Register:
        found = builder.constant(np.False_)
        for part in zip(builder.items(whole, len(container)), container, strict=True):
            equal, _ = invoke(builder, operator.eq, part, (wanted, item))
            found = builder.pure(operator.or_, found, equal)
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
