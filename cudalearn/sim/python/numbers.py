"""What Python's operators and Numba's functions do to numbers, in the IR's operations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cudalearn.sim.ir.builder import Builder, is_natural
from cudalearn.sim.ir.operations import bits_type
from cudalearn.sim.ir.program import BOOL, F64, I64, U32, U64, Operand, Register
from cudalearn.sim.python.values import Complex, Value

Emitter = Callable[..., Value]
"""Takes the builder and values, and gives the result."""


def applying(name: str) -> Emitter:
    return lambda b, *operands: b(name, *operands)


def idiom(name: str, function: Emitter) -> Emitter:
    """For what a GPU has an instruction or a routine of its own for."""
    return lambda b, *operands: b.known_as(name, function(b, *operands), *operands)


def in_double(function: Emitter) -> Emitter:
    """Computes in float64 and rounds once."""

    def rounded(b: Builder, *operands: Operand) -> Operand:
        return b.convert(function(b, *(b.convert(x, F64) for x in operands)), operands[0].dtype)

    return rounded


def truth(b: Builder, x: Value) -> Operand:
    if isinstance(x, Complex):
        return b("or", truth(b, x.real), truth(b, x.imag))
    return b.convert(b.reinterpret(x, I64) if x.dtype.kind in "mM" else x, BOOL)


def compare(name: str, b: Builder, x: Operand, y: Operand) -> Operand:
    if {x.dtype.kind, y.dtype.kind} != {"i", "u"}:
        common = np.promote_types(x.dtype, y.dtype)
        return b(name, b.convert(x, common), b.convert(y, common))
    # No type holds both, but a negative number is below every unsigned one.
    signed, order = (x, (-1, 0)) if x.dtype.kind == "i" else (y, (0, -1))
    if_negative = b(name, np.int64(order[0]), order[1])
    return b(
        "select", b("lt", signed, 0), if_negative, b(name, b.convert(x, U64), b.convert(y, U64))
    )


def _rounds_down(b: Builder, rest: Operand, y: Operand) -> Operand:
    """Whether a division towards zero that leaves this rest was rounded up."""
    return b("and", b("ne", rest, 0), b("ne", b("lt", rest, 0), b("lt", y, 0)))


def _power_of_two(y: Any) -> int | None:
    is_one = not isinstance(y, Register) and y.dtype.kind != "f" and y > 0 and not y & (y - 1)
    return int(y).bit_length() - 1 if is_one else None


def _cannot_be_negative(x: Operand, y: Operand) -> bool:
    return x.dtype.kind == "u" or (x.dtype.kind == "i" and is_natural(x) and is_natural(y))


def _remainder(b: Builder, x: Operand, y: Operand) -> Operand:
    """It has the sign of the divisor."""
    if _power_of_two(y) is not None:
        return b("and", x, b("sub", y, 1))
    if _cannot_be_negative(x, y):
        return b("rem", x, y)
    rest = b("fmod" if x.dtype.kind == "f" else "rem", x, y)
    result = b("select", _rounds_down(b, rest, y), b("add", rest, y), rest)
    return b("copysign", result, y) if x.dtype.kind == "f" else result


def _floor_divide(b: Builder, x: Operand, y: Operand) -> Operand:
    if (shift := _power_of_two(y)) is not None:
        return b("shr", x, shift)
    if _cannot_be_negative(x, y):
        return b("div", x, y)
    if x.dtype.kind != "f":
        return b("sub", b("div", x, y), b.convert(_rounds_down(b, b("rem", x, y), y), x.dtype))
    rest, plain = b("fmod", x, y), b("div", x, y)
    nearly = b("sub", b("div", b("sub", x, rest), y), b.convert(_rounds_down(b, rest, y), x.dtype))
    whole = b("floor", nearly)
    whole = b("select", b("gt", b("sub", nearly, whole), 0.5), b("add", whole, 1), whole)
    whole = b("select", b("eq", nearly, 0), b("copysign", whole, plain), whole)
    return b("select", b("eq", y, 0), plain, whole)


remainder, floor_divide = idiom("modulo", _remainder), idiom("floor_divide", _floor_divide)


def divide_with_remainder(b: Builder, x: Operand, y: Operand) -> tuple[Operand, Operand]:
    return floor_divide(b, x, y), remainder(b, x, y)


def integer_power(b: Builder, base: Operand, exponent: Operand) -> Operand:
    """Repeated squaring in the base's own type, as the compiler expands `x ** n`."""
    count, one = b.convert(b("abs", exponent), U64), base.dtype.type(1)
    if isinstance(count, Register):
        result = b("power", base, count)
    else:
        result, square = one, base
        for bit in reversed(f"{count:b}"):
            if bit == "1":
                result = square if result is one else b("mul", result, square)
            square = b("mul", square, square)
    if is_natural(exponent):
        return result
    if base.dtype.kind == "f":
        inverse = b("div", one, result)
    else:
        limits = np.iinfo(base.dtype.name)
        lowest = limits.min or limits.max // 2 + 1
        inverse = b("select", b("eq", b("abs", base), 1), result, 0)
        inverse = b("select", b("eq", base, 0), lowest, inverse)
    return b("select", b("lt", exponent, 0), inverse, result)


def is_nan(b: Builder, x: Operand) -> Operand:
    return b("ne", x, x)


def is_infinite(b: Builder, x: Operand) -> Operand:
    return b("eq", b("abs", x), np.inf)


def is_finite(b: Builder, x: Operand) -> Operand:
    return b("lt", b("abs", x), np.inf)


def extreme_or_nan(name: str, b: Builder, x: Operand, y: Operand) -> Operand:
    """NumPy's `maximum` and `minimum`, in which a NaN wins."""
    return b("select", is_nan(b, x), x, b("select", is_nan(b, y), y, b(name, x, y)))


def split_fraction(b: Builder, x: Operand) -> tuple[Operand, Operand]:
    whole = b("trunc", x)
    return b("copysign", b("select", is_infinite(b, x), 0, b("sub", x, whole)), x), whole


def round_to_digits(b: Builder, x: Operand, digits: Operand) -> Operand:
    wide, scale = b.convert(x, F64), b("pow", np.float64(10), b.convert(b("abs", digits), F64))
    finer, coarser = b("rint", b("mul", wide, scale)), b("rint", b("div", wide, scale))
    result = b("select", b("ge", digits, 0), b("div", finer, scale), b("mul", coarser, scale))
    return b.convert(b("select", is_finite(b, result), result, wide), x.dtype)


def first_set_bit(b: Builder, x: Operand) -> Operand:
    bits = b.reinterpret(x, bits_type(x.dtype))
    found = b.convert(b("popcount", b("xor", bits, b("sub", bits, 1))), U32)
    return b("select", b("eq", x, 0), 0, found)


def partwise(name: str, b: Builder, *numbers: Complex) -> Complex:
    return Complex(*(b(name, *parts) for parts in zip(*numbers, strict=True)))


def complex_product(b: Builder, x: Complex, y: Complex) -> Complex:
    real = b("sub", b("mul", x.real, y.real), b("mul", x.imag, y.imag))
    return Complex(real, b("add", b("mul", x.real, y.imag), b("mul", x.imag, y.real)))


def conjugate(b: Builder, x: Value) -> Value:
    return Complex(x.real, b("neg", x.imag)) if isinstance(x, Complex) else x
