"""Python's built-in functions, and conversions such as `np.float32(x)`."""

import inspect
import pdb
import warnings
from functools import partial, reduce
from typing import Any

import numpy as np
from numba.core import errors, types

from cudalearn.sim.findings import Finding, compose
from cudalearn.sim.ir.program import F64
from cudalearn.sim.python import numbers, printing, prompt, views
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import (
    BFLOAT16,
    DIM3,
    NUMBERS,
    SCALARS,
    Thing,
    dtype_of,
    element_type,
    present,
)
from cudalearn.sim.python.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type, listed
from cudalearn.sim.python.rules import library
from cudalearn.sim.python.rules.rule import (
    Rule,
    by_numpy,
    computed,
    inlined,
    known,
    numba_signature,
    rule_for,
    stock_context,
    unsuitable,
)
from cudalearn.sim.python.values import Complex, Value, operands_of

_MOST_PRINTED = 32
_PRINTABLE = (types.Integer, types.Float, types.Boolean, types.StringLiteral)


def convert(target: Type, value: Type) -> Rule:
    if isinstance(value, types.BaseTuple):
        raise Refusal(f"{target}(...) of a tuple would make an array", NO_ALLOCATION)
    if not isinstance(present(value), (*SCALARS, types.IntEnumMember)):
        raise unsuitable(f"{target}(...)", value)

    def emit(builder: Builder, number: Value) -> Value:
        if target == types.float64:
            # Even a constant needs a register of its own, to be told from a plain number.
            (number,) = builder.emit("copy", [F64], number)
            builder.unit.float64_by_choice.append(number)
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
    return Rule(result, lambda _, *both: Complex(*both), parts)


@rule_for(round)
def _round(number: Type, ndigits: Type | None = None) -> Rule:
    given = (number,) if ndigits is None else (number, ndigits)
    if (signature := numba_signature(round, *given)) is None:
        raise unsuitable("round", *given)
    result = signature.return_type
    if ndigits is not None:
        return computed(result, numbers.round_to_digits, signature.args)
    return computed(result, lambda b, x: b.convert(b("rint", x), dtype_of(result)), [types.float64])


def _extreme(function: Any, *values: Type) -> Rule:
    if len(values) == 1 and isinstance(values[0], types.BaseTuple):
        parts = list(values[0])
        inner = _among(function, parts)
        return Rule(
            inner.result, lambda b, whole: inner.apply(b, [*zip(whole, parts, strict=True)])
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
    result = stock_context().unify_types(*(types.float32 if t is BFLOAT16 else t for t in plain))
    parameters = [result] * len(plain)
    if not isinstance(result, NUMBERS):
        pick = np.fmax if function is max else np.fmin
        return by_numpy(lambda *times: reduce(pick, times), result, parameters)
    return computed(
        result, lambda b, *given: reduce(partial(b, function.__name__), given), parameters
    )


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
        return Rule(types.int64, lambda _, view: view.shape[0])
    if isinstance(value, types.RangeType):
        dtype = dtype_of(value.dtype)
        return Rule(value.dtype, lambda b, span: b.convert(views.range_length(b, *span), dtype))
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
    return Rule(result, lambda b, *given: views.make_slice(b, *before, *given, *after), parameters)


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
    return Rule(types.DType(element), lambda *_: None)


@rule_for(type)
def _type(value: Type) -> Rule:
    if not isinstance(value, NUMBERS):
        raise NotSimulated("type() of anything but a number")
    return Rule(types.NumberClass(types.unliteral(value)), lambda *_: None)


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
    return Rule(result, lambda _, *values: tuple(values[k] for k in order))


def _printable(value: Type) -> bool:
    if isinstance(value, types.BaseAnonymousTuple):
        return all(map(_printable, value))
    return value in (DIM3, BFLOAT16) or isinstance(value, _PRINTABLE)


@rule_for(print)
def _print(*values: Type) -> Rule:
    for value in values:
        if not _printable(value):
            raise Refusal(
                f"print cannot show {listed((value,))}",
                "In a kernel it takes real numbers, tuples of them and constant strings.",
            )

    def emit(builder: Builder, *given: Value) -> None:
        if len(given) > _MOST_PRINTED:
            message = f"A GPU can print at most {_MOST_PRINTED} values at once, not {len(given)}."
            warnings.warn_explicit(
                message, errors.NumbaWarning, builder.site.file, builder.site.line
            )
        builder.emit("print", (), *operands_of(given), detail=partial(printing.line_of, given))

    return Rule(types.none, emit, [types.float32 if v is BFLOAT16 else v for v in values])


@rule_for(breakpoint, pdb.set_trace)
def _breakpoint() -> Rule:
    def emit(builder: Builder) -> None:
        program, site = builder.program, builder.site
        message = compose(
            f"Kernel `{program.name}` has a breakpoint, which the GPU's compiler rejects",
            [("", site)],
            "Take it out when you have found the mistake.",
        )
        program.advice.append(Finding("compile-error", "warning", site, message))
        program.features.add("breakpoint")
        builder.emit("breakpoint", (), detail=partial(prompt.ask, program.sources[0].__globals__))

    return Rule(types.none, emit)
