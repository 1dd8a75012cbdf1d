"""`math`, `cmath`, NumPy's ufuncs on numbers, and CUDA's own number functions."""

import cmath
import math
from functools import partial

import numpy as np
from numba.core import types
from numba.np.numpy_support import ufunc_find_matching_loop

from cudalearn.sim.ir.operations import COMPARISONS
from cudalearn.sim.python import bfloats, numbers
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import BFLOAT16, NUMBERS
from cudalearn.sim.python.numbers import Emitter, applying, idiom, in_double
from cudalearn.sim.python.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type
from cudalearn.sim.python.rules import library
from cudalearn.sim.python.rules.rule import (
    Rule,
    best_match,
    by_numpy,
    computed,
    inlined,
    rule_for,
    unsuitable,
)
from cudalearn.sim.python.values import Complex, Value

F16, F32, F64, I32 = types.float16, types.float32, types.float64, types.int32
_INTEGERS = [getattr(types, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
_REAL = [(types.int64,), (types.uint64,), (F32,), (F64,)]
_PAIRS = [(F32, F32), (F64, F64)]
_INTEGER_PAIRS = [(types.int64,) * 2, (types.uint64,) * 2]

_ALSO_IN_BFLOAT16 = "trunc ceil floor sqrt log log10 cos sin tanh exp exp2".split()
_TESTS = {"isnan": numbers.is_nan, "isinf": numbers.is_infinite, "isfinite": numbers.is_finite}
_COMPOSED: dict[str, Emitter] = {
    **_TESTS,
    **{name: applying(operation) for name, operation in (("fmax", "max"), ("fmin", "min"))},
    "fabs": applying("abs"),
    "gamma": applying("tgamma"),
    "fdivide": applying("div"),
    "exp10": idiom("exp", in_double(lambda b, x: b("pow", 10, x))),
    "modf": numbers.split_fraction,
    "degrees": idiom("scale", in_double(lambda b, x: b("mul", x, 180 / math.pi))),
    "radians": idiom("scale", in_double(lambda b, x: b("mul", x, math.pi / 180))),
    "pow": idiom("pow", in_double(applying("pow"))),
    "rsqrt": idiom("rsqrt", in_double(lambda b, x: b("div", 1, b("sqrt", x)))),
    "rcp": lambda b, x: b("div", 1, x),
    "saturate": lambda b, x: b("min", b("max", 0, x), 1),
}
_IR_NAMES = {
    **{f"arc{name}": f"a{name}" for name in "sin cos tan sinh cosh tanh tan2".split()},
    **{f"bitwise_{name}": name for name in ("and", "or", "xor")},
    "deg2rad": "radians",
    "rad2deg": "degrees",
    "divide": "div",
    "invert": "not",
    "left_shift": "shl",
    "right_shift": "shr",
}
"""Of NumPy's ufuncs."""
_UFUNC_COMPARISONS = dict(
    zip("equal not_equal less less_equal greater greater_equal".split(), COMPARISONS, strict=True)
)


def emitter_of(name: str) -> Emitter:
    return _COMPOSED.get(name) or applying(name)


def _real(name: str, candidates: list[tuple[Type, ...]], *arguments: Type) -> Rule:
    """A real function. Unlike Python's, `math.floor` and `math.ceil` give floats."""
    if arguments == (BFLOAT16,) and name in _ALSO_IN_BFLOAT16:
        return computed(BFLOAT16, bfloats.through_float32(emitter_of(name)), None, 1)
    parameters = best_match(f"math.{name}", candidates, *arguments)
    if isinstance(parameters[0], types.Integer):
        parameters = (F64,) * len(parameters)
    result = parameters[0]
    if name == "frexp":
        return by_numpy(np.frexp, types.Tuple((result, I32)), parameters)
    if name in ("ldexp", "nextafter"):
        return by_numpy(getattr(np, name), result, parameters, 1)
    result = types.boolean if name in _TESTS else result
    return computed(
        types.UniTuple(result, 2) if name == "modf" else result, emitter_of(name), parameters, 1
    )


for _names, _candidates in (
    ("acos acosh asin asinh atan atanh cosh sinh tan degrees radians", _REAL),
    ("erf erfc gamma lgamma expm1 log1p isnan isinf isfinite", _REAL),
    ("sin cos tanh ceil floor trunc sqrt log log2 log10 exp exp2 fabs", [*_REAL, (F16,)]),
    ("atan2 hypot", _INTEGER_PAIRS + _PAIRS),
    ("copysign fmod nextafter remainder", _PAIRS),
    ("pow", [*_PAIRS, (F32, I32), (F64, I32)]),
    ("ldexp", [(F32, I32), (F64, I32)]),
    ("frexp", [(F32,), (F64,)]),
    ("modf", [(F64,), (F32,)]),
):
    for _name in _names.split():
        rule_for(getattr(math, _name))(partial(_real, _name, _candidates))


def _complex(name: str, z: Type) -> Rule:
    (parameter,) = best_match(f"cmath.{name}", [(types.complex64,), (types.complex128,)], z)
    real = parameter.underlying_float
    if name == "phase":
        return computed(real, _phase, [parameter], 1)
    if name == "polar":
        result = types.UniTuple(real, 2)
        return computed(result, lambda b, z: (b("hypot", *z), _phase(b, z)), [parameter])
    function = getattr(np, f"arc{name[1:]}" if name.startswith("a") else name)
    if name == "exp":
        function = _exp
    return by_numpy(function, types.boolean if name in _TESTS else parameter, [parameter], 1)


@rule_for(cmath.log)
def _log(z: Type, base: Type | None = None) -> Rule:
    if base is None:
        return _complex("log", z)
    parameters = best_match("cmath.log", [(types.complex64,) * 2, (types.complex128,) * 2], z, base)
    return by_numpy(lambda x, y: np.log(x) / np.log(y), parameters[0], parameters, 1)


def _exp(z: np.ndarray) -> np.ndarray:
    """Where C leaves the signs of the zeros open, Numba makes them positive."""
    return np.where((z.real == -np.inf) & ~np.isfinite(z.imag), 0, np.exp(z))


def _phase(builder: Builder, z: Complex) -> Value:
    return builder("atan2", z.imag, z.real)


for _name in (
    "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh exp log10 sqrt "
    "isnan isinf isfinite phase polar"
).split():
    rule_for(getattr(cmath, _name))(partial(_complex, _name))


@rule_for(cmath.rect)
def _rect(r: Type, phi: Type) -> Rule:
    def rectangular(b: Builder, length: Value, angle: Value) -> Complex:
        is_lost, is_endless = b("not", numbers.is_finite(b, angle)), numbers.is_infinite(b, length)

        def along(function: str, if_lost: Value) -> Value:
            share = b(function, angle)
            is_axis = b("and", b("eq", share, 0), is_endless)
            part = b("select", is_axis, b("div", share, length), b("mul", share, length))
            part = b("select", b("and", is_lost, is_endless), if_lost, part)
            return b("select", b("and", is_lost, b("eq", length, 0)), 0.0, part)

        return Complex(along("cos", length), along("sin", angle))

    return computed(
        types.complex128, rectangular, best_match("cmath.rect", [(F64, F64)], r, phi), 1
    )


def _ufunc(ufunc: np.ufunc, *arguments: Type) -> Rule:
    name = f"np.{ufunc.__name__}"
    if len(arguments) == ufunc.nin + 1 and isinstance(out := arguments[-1], types.Array):
        if any(getattr(argument, "ndim", out.ndim) != out.ndim for argument in arguments):
            raise NotSimulated(f"{name} on arrays with different numbers of axes")
        loop = library.ufunc_loop(ufunc, tuple(isinstance(a, types.Array) for a in arguments[:-1]))
        return inlined(loop, *arguments)
    if any(isinstance(argument, types.Array) for argument in arguments):
        raise Refusal(f"{name} of a whole array would make a new one", NO_ALLOCATION)
    plain = [types.unliteral(argument) for argument in arguments]
    fits = len(plain) == ufunc.nin and all(isinstance(t, NUMBERS) for t in plain)
    if not fits or (loop := ufunc_find_matching_loop(ufunc, plain)) is None:
        raise unsuitable(name, *arguments)
    (result,) = loop.outputs
    if any(isinstance(parameter, types.Complex) for parameter in loop.inputs):
        return by_numpy(ufunc, result, loop.inputs, 1)
    return computed(result, _ufunc_emitter(ufunc.__name__), loop.inputs, 1)


def _ufunc_emitter(name: str) -> Emitter:
    if name in _UFUNC_COMPARISONS:
        return partial(numbers.compare, _UFUNC_COMPARISONS[name])
    if name in ("maximum", "minimum"):
        return partial(numbers.extreme_or_nan, name[:3])
    if name.startswith("logical_"):
        operation = name.removeprefix("logical_")
        return lambda b, *operands: b(operation, *(numbers.truth(b, x) for x in operands))
    return numbers.conjugate if name == "conjugate" else emitter_of(_IR_NAMES.get(name, name))


for _name in (
    "sin cos tan arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh deg2rad "
    "radians rad2deg degrees greater greater_equal less less_equal not_equal equal logical_and "
    "logical_or logical_xor logical_not maximum minimum fmax fmin bitwise_and bitwise_or "
    "bitwise_xor invert left_shift right_shift log log2 log10 isnan conjugate divide"
).split():
    rule_for(getattr(np, _name))(partial(_ufunc, getattr(np, _name)))


def _intrinsic(
    name: str,
    function: Emitter,
    candidates: list[tuple[Type, ...]],
    result: Type | None,
    *arguments: Type,
) -> Rule:
    parameters = best_match(f"cuda.{name}", candidates, *arguments)
    result = result or parameters[0]
    return computed(result, function, parameters, 2 if name.endswith("fma") else 1)


def declare(
    name: str, function: Emitter, candidates: list[tuple[Type, ...]], result: Type = None
) -> None:
    rule_for(name)(partial(_intrinsic, name, function, candidates, result))


declare("popc", applying("popcount"), [(t,) for t in _INTEGERS])
declare("clz", applying("leading_zeros"), [(t,) for t in _INTEGERS])
declare("ffs", numbers.first_set_bit, [(t,) for t in _INTEGERS], types.uint32)
declare("brev", applying("reverse_bits"), [(types.uint32,), (types.uint64,)])
declare("cbrt", applying("cbrt"), [(F32,), (F64,)])
declare("fma", applying("fma"), [(F32,) * 3, (F64,) * 3])
declare("fp16.hfma", applying("fma"), [(F16,) * 3])
for _name in COMPARISONS:
    declare(f"fp16.h{_name}", applying(_name), [(F16, F16)], types.boolean)
for _name in "add sub mul div max min".split():
    declare(f"fp16.h{_name}", applying(_name), [(F16, F16)])
for _name in "neg abs sin cos exp exp2 log log2 log10 sqrt rsqrt rcp floor ceil rint trunc".split():
    declare(f"fp16.h{_name}", emitter_of(_name), [(F16,)])
for _name, _meaning in (("exp10", "exp10"), ("tanh", "tanh"), ("tanh_approx", "tanh")):
    declare(f"fp16.h{_name}", emitter_of(_meaning), [(F16,)])


@rule_for("selp")
def _selp(condition: Type, a: Type, b: Type) -> Rule:
    a, b = types.unliteral(a), types.unliteral(b)
    if a != b or not isinstance(a, types.Integer | types.Float):
        raise Refusal(f"cuda.selp needs two numbers of one type, not {a} and {b}")
    return computed(
        a, applying("select"), best_match("cuda.selp", [(types.boolean, a, a)], condition, a, b)
    )
