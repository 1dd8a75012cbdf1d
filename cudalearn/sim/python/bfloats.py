"""A bfloat16 is kept as its 16 bits, which are the upper half of a float32's."""

import numpy as np

from cudalearn.sim.ir.builder import Builder
from cudalearn.sim.ir.program import F32, F64, U32, Operand
from cudalearn.sim.python.numbers import Emitter

BITS = np.dtype(np.uint16)
_NAN = 0x7FFF


def widened(b: Builder, bits: Operand) -> Operand:
    return b.reinterpret(b("shl", b.convert(bits, U32), 16), F32)


def narrowed(b: Builder, number: Operand) -> Operand:
    """Rounds any real number to the nearest, and to the even one of two."""
    single = b.convert(number, F32)
    bits = b.reinterpret(single, U32)
    if number.dtype != F32:
        # Rounding first to an odd neighbour keeps two roundings from making a tie.
        wanted, got = (b("abs", b.convert(x, F64)) for x in (number, single))
        bits = b("sub", bits, b.convert(b("gt", got, wanted), U32))
        bits = b("or", bits, b.convert(b("ne", got, wanted), U32))
    bias = b("add", b("and", b("shr", bits, 16), 1), 0x7FFF)
    nearest = b("shr", b("add", bits, bias), 16)
    rounded = b.convert(b("select", b("ne", single, single), _NAN, nearest), BITS)
    return b.known_as("to_bfloat16", rounded, number)


def through_float32(function: Emitter) -> Emitter:
    def emit(b: Builder, *operands: Operand) -> Operand:
        result = function(b, *(widened(b, x) for x in operands))
        return narrowed(b, result) if result.dtype.kind == "f" else result

    return emit
