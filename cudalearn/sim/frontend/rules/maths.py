"""`math`, `cmath`, NumPy's ufuncs on numbers, and CUDA's own number functions."""

import cmath
import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.core import types
from numba.np.numpy_support import ufunc_find_matching_loop

from cudalearn.sim.engine import arithmetic
from cudalearn.sim.engine.arithmetic import in_double
from cudalearn.sim.frontend.kinds import NUMBERS, dtype_of
from cudalearn.sim.frontend.refusal import NO_ALLOCATION, NotSimulated, Refusal, Type
from cudalearn.sim.frontend.rules import library
from cudalearn.sim.frontend.rules.rule import (
    Rule,
    best_match,
    computed,
    inlined,
    rule_for,
    unsuitable,
)
from cudalearn.sim.symbols import SYMBOLS

Function = Callable[..., Any]
F16, F32, F64, I32 = types.float16, types.float32, types.float64, types.int32
_INTEGERS = [getattr(types, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
_REAL = [(types.int64,), (types.uint64,), (F32,), (F64,)]
_PAIRS = [(F32, F32), (F64, F64)]
_INTEGER_PAIRS = [(types.int64,) * 2, (types.uint64,) * 2]

_NUMPY_NAMES = {f"a{name}": f"arc{name}" for name in "sin cos tan sinh cosh tanh tan2".split()}
_NOT_IN_NUMPY: dict[str, Function] = {
    "erf": arithmetic.erf,
    "erfc": arithmetic.erfc,
    "gamma": arithmetic.gamma,
    "lgamma": arithmetic.lgamma,
    "remainder": arithmetic.ieee_remainder,
    "pow": np.power,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcp": np.reciprocal,
    "saturate": lambda x: np.fmin(np.fmax(x, 0), 1),
    "fdivide": np.divide,
}


def _numpy(name: str) -> Function:
    return _NOT_IN_NUMPY.get(name) or getattr(np, _NUMPY_NAMES.get(name, name))


def _real(name: str, candidates: list[tuple[Type, ...]], *arguments: Type) -> Rule:
    """A real function. Unlike Python's, `math.floor` and `math.ceil` give floats."""
    parameters = best_match(f"math.{name}", candidates, *arguments)
    if isinstance(parameters[0], types.Integer):
        parameters = (F64,) * len(parameters)
    result, function = parameters[0], _numpy(name)
    if name in ("isnan", "isinf", "isfinite"):
        return computed(types.boolean, function, parameters)
    if name == "frexp":
        return computed(types.Tuple((result, I32)), function, parameters)
    if name == "modf":
        return computed(types.UniTuple(result, 2), function, parameters)
    exact = name in ("nextafter", "sqrt", "floor", "ceil", "trunc", "fabs", "copysign")
    return computed(
        result, function if exact else in_double(function, dtype_of(result)), parameters, 1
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
    if name == "polar":
        return computed(
            types.UniTuple(real, 2), lambda value: (abs(value), np.angle(value)), [parameter]
        )
    result = types.boolean if name.startswith("is") else real if name == "phase" else parameter
    return computed(result, np.angle if name == "phase" else _numpy(name), [parameter], 1)


for _name in (
    "acos acosh asin asinh atan atanh cos cosh sin sinh tan tanh exp log log10 sqrt "
    "isnan isinf isfinite phase polar"
).split():
    rule_for(getattr(cmath, _name))(partial(_complex, _name))


@rule_for(cmath.rect)
def _rect(r: Type, phi: Type) -> Rule:
    def rectangular(length: Any, angle: Any) -> Any:
        return arithmetic.make_complex(
            np.dtype(complex), length * np.cos(angle), length * np.sin(angle)
        )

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
    function = in_double(ufunc, dtype_of(result)) if isinstance(result, types.Float) else ufunc
    return computed(result, function, loop.inputs, 1)


for _name in (
    "sin cos tan arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh deg2rad "
    "radians rad2deg degrees greater greater_equal less less_equal not_equal equal logical_and "
    "logical_or logical_xor logical_not maximum minimum fmax fmin bitwise_and bitwise_or "
    "bitwise_xor invert left_shift right_shift log log2 log10 isnan conjugate divide"
).split():
    rule_for(getattr(np, _name))(partial(_ufunc, getattr(np, _name)))


def _intrinsic(
    name: str,
    function: Function,
    candidates: list[tuple[Type, ...]],
    result: Type | None,
    *arguments: Type,
) -> Rule:
    parameters = best_match(f"cuda.{name}", candidates, *arguments)
    result = result or parameters[0]
    if isinstance(result, types.Float) and function is not arithmetic.fused_multiply_add:
        function = in_double(function, dtype_of(result))
    return computed(result, function, parameters, 2 if name.endswith("fma") else 1)


def _declare(
    name: str, function: Function, candidates: list[tuple[Type, ...]], result: Type = None
) -> None:
    rule_for(name)(partial(_intrinsic, name, function, candidates, result))


_declare("popc", arithmetic.population_count, [(t,) for t in _INTEGERS])
_declare("clz", arithmetic.leading_zeros, [(t,) for t in _INTEGERS])
_declare("ffs", arithmetic.first_set_bit, [(t,) for t in _INTEGERS], types.uint32)
_declare("brev", arithmetic.reverse_bits, [(types.uint32,), (types.uint64,)])
_declare("cbrt", np.cbrt, [(F32,), (F64,)])
_declare("fma", arithmetic.fused_multiply_add, [(F32,) * 3, (F64,) * 3])
_declare("fp16.hfma", arithmetic.fused_multiply_add, [(F16,) * 3])
for _name in "eq ne lt le gt ge".split():
    _declare(f"fp16.h{_name}", getattr(operator, _name), [(F16, F16)], types.boolean)
for _name, _ufunc_name in zip(
    "add sub mul div max min neg abs".split(),
    "add subtract multiply divide fmax fmin negative fabs".split(),
    strict=True,
):
    _declare(f"fp16.h{_name}", _numpy(_ufunc_name), [(F16,) * getattr(np, _ufunc_name).nin])
for _name in "sin cos exp exp2 log log2 log10 sqrt rsqrt rcp floor ceil rint trunc".split():
    _declare(f"fp16.h{_name}", _numpy(_name), [(F16,)])
for _path in SYMBOLS:
    if _path.startswith("libdevice."):
        _name = _path.removeprefix("libdevice.").removeprefix("fast_")
        _single = _name.endswith("f") and _name != "erf"
        _function = _numpy(_name[:-1] if _single else _name)
        _declare(_path, _function, [(F32 if _single else F64,) * getattr(_function, "nin", 1)])


@rule_for("selp")
def _selp(condition: Type, a: Type, b: Type) -> Rule:
    a, b = types.unliteral(a), types.unliteral(b)
    if a != b or not isinstance(a, types.Integer | types.Float):
        raise Refusal(f"cuda.selp needs two numbers of one type, not {a} and {b}")
    return computed(
        a, arithmetic.select, best_match("cuda.selp", [(types.boolean, a, a)], condition, a, b)
    )
