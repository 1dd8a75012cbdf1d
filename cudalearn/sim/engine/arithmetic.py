"""Number operations where a GPU and NumPy differ, on scalars and per-lane arrays alike."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from cudalearn.sim.engine.lanes import identical
from cudalearn.sim.program import Value

Function = Callable[..., Value]


def plain(value: Value) -> Value:
    """NumPy's 0-d arrays as scalars, since the engine takes any array to be per-lane."""
    return value[()] if type(value) is np.ndarray and not value.ndim else value


def select(condition: Value, yes: Value, no: Value) -> Value:
    if type(condition) is not np.ndarray:
        return yes if condition else no
    if type(yes) is tuple:
        return tuple(select(condition, a, b) for a, b in zip(yes, no, strict=True))
    return yes if identical(yes, no) else np.where(condition, yes, no)


def _float_to_integer(target: np.dtype[Any], value: Value) -> Value:
    # The GPU saturates. NaN becomes 0, or the top bit alone if either type has 64 bits.
    wide = np.dtype(f"{target.kind}{max(target.itemsize, 2)}")
    info, exact = np.iinfo(wide), value.astype(np.float64)
    result = exact.astype(wide)
    if not np.all((exact > info.min - 1.0) & (exact < info.max + 1.0)):
        top_bit = info.min or info.max // 2 + 1
        for_nan = top_bit if 8 in (wide.itemsize, value.itemsize) else 0
        result = np.where(exact >= info.max, wide.type(info.max), result)
        result = np.where(exact <= info.min, wide.type(info.min), result)
        result = np.where(np.isnan(exact), wide.type(for_nan), result)
    return plain(result.astype(target, copy=False))


@cache
def caster(source: np.dtype[Any], target: np.dtype[Any]) -> Function:
    if source.kind == "f" and target.kind in "iu":
        return partial(_float_to_integer, target)
    return lambda value: value.astype(target)


def reinterpret(dtype: np.dtype[Any], value: Value) -> Value:
    return value.view(dtype)


def bits(value: Value) -> Value:
    return value.view(f"u{value.itemsize}")


def integer_remainder(a: Value, b: Value) -> Value:
    if type(b) is np.ndarray or b <= 0:
        return a % b
    # NumPy vectorises division by a scalar, but not the remainder.
    return a & (b - 1) if b & (b - 1) == 0 else a - a // b * b


def integer_power(base: Value, exponent: Value) -> Value:
    """Repeated squaring in the base's own type, as the compiler expands `x ** n`."""
    one = base.dtype.type(1)
    result, square, rest = one, base, np.abs(exponent)
    while np.any(rest > 0):
        result = select(rest & 1 == 1, result * square, result)
        square, rest = square * square, rest >> 1
    if not np.any(exponent < 0):
        return result
    if base.dtype.kind == "f":
        return select(exponent < 0, one / result, result)
    lowest = np.iinfo(base.dtype).min or np.iinfo(base.dtype).max // 2 + 1
    inverse = select(np.abs(base) == 1, result, one - one)
    return select(exponent < 0, select(base == 0, base.dtype.type(lowest), inverse), result)


def in_double(function: Function, dtype: np.dtype[Any]) -> Function:
    """Computes in float64 and rounds once, which gives the same float32 on every CPU."""

    def rounded(*values: Value) -> Value:
        wide = (v.astype(np.float64) if v.dtype.kind == "f" else v for v in values)
        return plain(np.asarray(function(*wide)).astype(dtype, copy=False))

    return rounded


def elementwise(function: Callable[..., float], outside: Callable[..., float]) -> Function:
    """A function of `math` that NumPy lacks. `outside` gives C's answer where Python raises."""

    def one(*values: float) -> float:
        try:
            return function(*values)
        except (ValueError, OverflowError):
            return outside(*values)

    return np.vectorize(one, otypes=[np.float64])


erf = elementwise(math.erf, math.erf)
erfc = elementwise(math.erfc, math.erfc)
gamma = elementwise(math.gamma, lambda x: math.nan if x < 0 else math.copysign(math.inf, x))
lgamma = elementwise(math.lgamma, lambda _: math.inf)
ieee_remainder = elementwise(math.remainder, lambda *_: math.nan)


def fused_multiply_add(a: Value, b: Value, c: Value) -> Value:
    if a.itemsize < 8:
        return in_double(lambda x, y, z: x * y + z, a.dtype)(a, b, c)

    def halves(x: Value) -> tuple[Value, Value]:
        scaled = x * (2.0**27 + 1)
        high = scaled - (scaled - x)
        return high, x - high

    # Dekker's product and Knuth's sum recover what the two roundings lost.
    (a_high, a_low), (b_high, b_low), product = halves(a), halves(b), a * b
    lost = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    total = product + c
    part = total - product
    lost = lost + ((product - (total - part)) + (c - part))
    return select(np.isfinite(lost), total + lost, total)


def round_to_digits(value: Value, digits: Value) -> Value:
    wide, scale = value.astype(np.float64), 10.0 ** np.abs(digits)
    result = select(digits >= 0, np.rint(wide * scale) / scale, np.rint(wide / scale) * scale)
    return select(np.isfinite(result), result, wide).astype(value.dtype)


def make_complex(dtype: np.dtype[Any], real: Value, imaginary: Value = 0) -> Value:
    result = np.empty(np.broadcast(real, imaginary).shape, dtype)
    result.real, result.imag = real, imaginary
    return plain(result)


def population_count(value: Value) -> Value:
    return np.bitwise_count(bits(value)).astype(value.dtype)


def leading_zeros(value: Value) -> Value:
    smeared, width = bits(value), 8 * value.itemsize
    for shift in (1, 2, 4, 8, 16, 32)[: width.bit_length() - 1]:
        smeared = smeared | smeared >> shift
    return (width - np.bitwise_count(smeared)).astype(value.dtype)


def first_set_bit(value: Value) -> Value:
    found = np.bitwise_count(bits(value ^ (value - value.dtype.type(1)))).astype(np.uint32)
    return select(value == 0, np.uint32(0), found)


def reverse_bits(value: Value) -> Value:
    width = 8 * value.itemsize
    return sum((value >> k & 1) << (width - 1 - k) for k in range(width))
