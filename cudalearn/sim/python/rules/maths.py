"""`math`, `cmath`, NumPy's ufuncs on numbers, and CUDA's own number functions."""

import cmath
import math
from functools import partial

import numpy as np
from numba.core import types
from numba.np.numpy_support import ufunc_find_matching_loop

from cudalearn.sim.ir.operations import COMPARISONS, FUNCTIONS
from cudalearn.sim.python import numbers
from cudalearn.sim.python.builder import Builder
from cudalearn.sim.python.kinds import NUMBERS
from cudalearn.sim.python.numbers import Emitter, applying, in_double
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
from cudalearn.sim.symbols import SYMBOLS

F16, F32, F64, I32 = types.float16, types.float32, types.float64, types.int32
_INTEGERS = [getattr(types, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
_REAL = [(types.int64,), (types.uint64,), (F32,), (F64,)]
_PAIRS = [(F32, F32), (F64, F64)]
_INTEGER_PAIRS = [(types.int64,) * 2, (types.uint64,) * 2]

_TESTS = {"isnan": numbers.is_nan, "isinf": numbers.is_infinite, "isfinite": numbers.is_finite}
_COMPOSED: dict[str, Emitter] = {
    **_TESTS,
    **{name: applying(operation) for name, operation in (("fmax", "max"), ("fmin", "min"))},
    "fabs": applying("abs"),
    "gamma": applying("tgamma"),
    "fdivide": applying("div"),
    "modf": numbers.split_fraction,
    "degrees": in_double(lambda b, x: b("mul", x, 180 / math.pi)),
    "radians": in_double(lambda b, x: b("mul", x, math.pi / 180)),
    "pow": in_double(applying("pow")),
    "rsqrt": in_double(lambda b, x: b("div", 1, b("sqrt", x))),
    "rcp": lambda b, x: b("div", 1, x),
    "saturate": lambda b, x: b("min", b("max", x, 0), 1),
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


def _emitter(name: str) -> Emitter:
    return _COMPOSED.get(name) or applying(name)


def _real(name: str, candidates: list[tuple[Type, ...]], *arguments: Type) -> Rule:
    """A real function. Unlike Python's, `math.floor` and `math.ceil` give floats."""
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
        types.UniTuple(result, 2) if name == "modf" else result, _emitter(name), parameters, 1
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
    return by_numpy(function, types.boolean if name in _TESTS else parameter, [parameter], 1)


def _phase(builder: Builder, z: Complex) -> Value:
    return builder("atan2", z.imag, z.real)


for _name in (
    "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh exp log log10 sqrt "
    "isnan isinf isfinite phase polar"
).split():
    rule_for(getattr(cmath, _name))(partial(_complex, _name))


@rule_for(cmath.rect)
def _rect(r: Type, phi: Type) -> Rule:
    def rectangular(b: Builder, length: Value, angle: Value) -> Complex:
        return Complex(b("mul", length, b("cos", angle)), b("mul", length, b("sin", angle)))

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
    return numbers.conjugate if name == "conjugate" else _emitter(_IR_NAMES.get(name, name))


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


def _declare(
    name: str, function: Emitter, candidates: list[tuple[Type, ...]], result: Type = None
) -> None:
    rule_for(name)(partial(_intrinsic, name, function, candidates, result))


_declare("popc", applying("popcount"), [(t,) for t in _INTEGERS])
_declare("clz", applying("leading_zeros"), [(t,) for t in _INTEGERS])
_declare("ffs", numbers.first_set_bit, [(t,) for t in _INTEGERS], types.uint32)
_declare("brev", applying("reverse_bits"), [(types.uint32,), (types.uint64,)])
_declare("cbrt", applying("cbrt"), [(F32,), (F64,)])
_declare("fma", applying("fma"), [(F32,) * 3, (F64,) * 3])
_declare("fp16.hfma", applying("fma"), [(F16,) * 3])
for _name in COMPARISONS:
    _declare(f"fp16.h{_name}", applying(_name), [(F16, F16)], types.boolean)
for _name in "add sub mul div max min".split():
    _declare(f"fp16.h{_name}", applying(_name), [(F16, F16)])
for _name in "neg abs sin cos exp exp2 log log2 log10 sqrt rsqrt rcp floor ceil rint trunc".split():
    _declare(f"fp16.h{_name}", _emitter(_name), [(F16,)])
for _path in SYMBOLS:
    if _path.startswith("libdevice."):
        _name = _path.removeprefix("libdevice.").removeprefix("fast_")
        _single = _name.endswith("f") and _name != "erf"
        _name = _name[:-1] if _single else _name
        _count = 2 if _name in ("fmax", "fmin", "fdivide") else FUNCTIONS.get(_name, 1)
        _declare(_path, _emitter(_name), [(F32 if _single else F64,) * _count])


@rule_for("selp")
def _selp(condition: Type, a: Type, b: Type) -> Rule:
    a, b = types.unliteral(a), types.unliteral(b)
    if a != b or not isinstance(a, types.Integer | types.Float):
        raise Refusal(f"cuda.selp needs two numbers of one type, not {a} and {b}")
    return computed(
        a, applying("select"), best_match("cuda.selp", [(types.boolean, a, a)], condition, a, b)
    )
