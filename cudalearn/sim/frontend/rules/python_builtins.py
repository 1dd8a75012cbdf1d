"""Python's built-in functions, and conversions such as `np.float32(x)`."""

import inspect
from functools import partial, reduce
from typing import Any

import numpy as np
from numba.core import types

from cudalearn.sim.engine import arithmetic, printing, views
from cudalearn.sim.frontend.builder import NOTHING, Builder
from cudalearn.sim.frontend.kinds import (
    DIM3,
    NUMBERS,
    SCALARS,
    Thing,
    dtype_of,
    element_type,
    present,
)
from cudalearn.sim.frontend.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type, listed
from cudalearn.sim.frontend.rules import library
from cudalearn.sim.frontend.rules.rule import (
    Rule,
    computed,
    free,
    inlined,
    known,
    numba_signature,
    rule_for,
    stock_context,
    unsuitable,
)
from cudalearn.sim.program import Register, Role

_PRINTABLE = (types.Integer, types.Float, types.Boolean, types.StringLiteral)


def convert(target: Type, value: Type) -> Rule:
    if isinstance(value, types.BaseTuple):
        raise Refusal(f"{target}(...) of a tuple would make an array", NO_ALLOCATION)
    if not isinstance(present(value), (*SCALARS, types.IntEnumMember)):
        raise unsuitable(f"{target}(...)", value)

    def emit(builder: Builder, number: Register) -> Register:
        if target == types.float64:
            builder.float64_by_choice.add(number := builder.copy(number))
        return number

    return Rule(target, emit, (target,))


@rule_for(int)
def _int(value: Type) -> Rule:
    value = types.unliteral(present(value))
    return convert(value if isinstance(value, types.Integer) else types.int64, value)


@rule_for(float)
def _float(value: Type) -> Rule:
    if isinstance(value, types.StringLiteral):
        return known(float(value.literal_value))
    return convert(value if isinstance(present(value), types.Float) else types.float64, value)


@rule_for(complex)
def _complex(real: Type, imag: Type | None = None) -> Rule:
    given = (real,) if imag is None else (real, imag)
    if not all(isinstance(part, NUMBERS) for part in given):
        raise unsuitable("complex", *given)
    result = types.complex64 if set(given) == {types.float32} else types.complex128
    if imag is None:
        return convert(result, real)
    parts = (result.underlying_float,) * 2
    return free(result, partial(arithmetic.make_complex, dtype_of(result)), parts)


@rule_for(round)
def _round(number: Type, ndigits: Type | None = None) -> Rule:
    given = (number,) if ndigits is None else (number, ndigits)
    if (signature := numba_signature(round, *given)) is None:
        raise unsuitable("round", *given)
    if ndigits is not None:
        return computed(signature.return_type, arithmetic.round_to_digits, signature.args)
    to_integer = arithmetic.caster(np.dtype(np.float64), dtype_of(signature.return_type))
    return computed(
        signature.return_type, lambda value: to_integer(np.rint(value)), (types.float64,)
    )


def _extreme(function: Any, *values: Type) -> Rule:
    if len(values) == 1 and isinstance(values[0], types.BaseTuple):
        parts = list(values[0])
        inner = _among(function, parts)
        return Rule(
            inner.result,
            lambda b, whole: inner.apply(
                b, list(zip(b.items(whole, len(parts)), parts, strict=True))
            ),
        )
    if len(values) == 1 and isinstance(values[0], types.IterableType):
        return inlined(library.largest if function is max else library.smallest, values[0])
    if len(values) < 2:
        raise unsuitable(function.__name__, *values)
    return _among(function, list(values))


def _among(function: Any, values: list[Type]) -> Rule:
    plain = [types.unliteral(present(value)) for value in values]
    if not all(isinstance(t, SCALARS) and not isinstance(t, types.Complex) for t in plain):
        raise unsuitable(function.__name__, *values)
    result = stock_context().unify_types(*plain)
    # As on the GPU, a NaN loses to any number.
    pick = np.fmax if function is max else np.fmin
    return computed(result, lambda *numbers: reduce(pick, numbers), [result] * len(plain))


rule_for(max)(partial(_extreme, max))
rule_for(min)(partial(_extreme, min))


@rule_for(sum)
def _sum(iterable: Type, start: Type | None = None) -> Rule:
    if start is None:
        return inlined(library.sum_from_zero, iterable)
    return inlined(library.sum_from, iterable, start)


@rule_for(len)
def _len(value: Type) -> Rule:
    if isinstance(value, types.Array) and value.ndim:
        return free(types.int64, lambda view: view[2][0])
    if isinstance(value, types.RangeType):
        dtype = dtype_of(value.dtype)
        return free(value.dtype, lambda span: views.range_length(*span).astype(dtype))
    if isinstance(value, types.BaseTuple | types.StringLiteral):
        return known(
            len(value if isinstance(value, types.BaseTuple) else value.literal_value), types.int64
        )
    raise unsuitable("len", value)


@rule_for(slice)
def _slice(*bounds: Type) -> Rule:
    if not all(isinstance(bound, types.Integer | types.NoneType) for bound in bounds):
        raise Refusal(f"a slice needs whole numbers, not {listed(bounds)}", "Divide with //.")
    parameters = [types.none if bound == types.none else types.int64 for bound in bounds]
    before, after = (None,) * (len(bounds) == 1), (None,) * (len(bounds) < 3)
    result = types.slice3_type if len(bounds) == 3 else types.slice2_type
    return free(result, lambda *given: views.make_slice(*before, *given, *after), parameters)


@rule_for(tuple)
def _tuple(values: Type) -> Rule:
    if not isinstance(values, types.BaseTuple):
        raise Refusal(
            "a tuple's length must be known when compiling", "Write it out: (a[0], a[1])."
        )
    return Rule(values, lambda _, whole: whole)


@rule_for(ord)
def _ord(character: Type) -> Rule:
    if not isinstance(character, types.StringLiteral) or len(character.literal_value) != 1:
        raise unsuitable("ord", character)
    return known(ord(character.literal_value))


@rule_for(np.dtype)
def _dtype(dtype: Type) -> Rule:
    if (element := element_type(dtype)) is None:
        raise unsuitable("np.dtype", dtype)
    return Rule(types.DType(element), lambda *_: NOTHING)


@rule_for(type)
def _type(value: Type) -> Rule:
    if not isinstance(value, NUMBERS):
        raise NotSimulated("type() of anything but a number")
    return Rule(types.NumberClass(types.unliteral(value)), lambda *_: NOTHING)


@rule_for(isinstance)
def _isinstance(value: Type, classes: Type) -> Rule:
    families = {int: types.Integer, float: types.Float, complex: types.Complex, bool: types.Boolean}
    families |= {tuple: types.BaseTuple, np.ndarray: types.Array}
    value, found = types.unliteral(value), False
    for kind in classes if isinstance(classes, types.BaseTuple) else (classes,):
        if isinstance(kind, types.NumberClass):
            found |= value == kind.instance_type
        elif isinstance(kind, Thing) and kind.thing in (int, float, complex):
            found |= (
                value
                == {int: types.int64, float: types.float64, complex: types.complex128}[kind.thing]
            )
        elif isinstance(kind, Thing) and kind.thing in families:
            found |= isinstance(value, families[kind.thing])
        else:
            raise NotSimulated(f"isinstance with {kind}")
    return known(found, types.BooleanLiteral(found))


def named_tuple(cls: Any, arguments: tuple[Type, ...], keywords: dict[str, Type]) -> Rule:
    given = [*arguments, *keywords.values()]
    places = {name: len(arguments) + k for k, name in enumerate(keywords)}
    try:
        order = inspect.signature(cls).bind(*range(len(arguments)), **places).args
    except TypeError:
        order = ()
    if len(order) != len(cls._fields):
        raise Refusal(f"{cls.__name__} needs a value for each of {', '.join(cls._fields)}")
    result = types.BaseTuple.from_types([types.unliteral(given[k]) for k in order], cls)
    return Rule(result, lambda builder, *values: builder.pack(values[k] for k in order))


def _printable(value: Type) -> bool:
    if isinstance(value, types.BaseAnonymousTuple):
        return all(map(_printable, value))
    return value == DIM3 or isinstance(value, _PRINTABLE)


@rule_for(print)
def _print(*values: Type) -> Rule:
    for value in values:
        if not _printable(value):
            raise Refusal(
                f"print cannot show {listed((value,))}",
                "In a kernel it takes real numbers, tuples of them and constant strings.",
            )
    return Rule(types.none, lambda b, *given: b.effect(Role.EFFECT, printing.print_lines, *given))
