"""LLVM's instructions for each arithmetic operation, on one lane or on several at once."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.program import BOOL, F16, F64, I64, U64, Type

_U16 = np.dtype(np.uint16)
_PLAIN = {"add": "add", "sub": "sub", "mul": "mul", "and": "and", "or": "or", "xor": "xor"}
_INTRINSICS = {
    **{name: name for name in "sqrt floor ceil trunc rint copysign fma".split()},
    "popcount": "ctpop",
    "reverse_bits": "bitreverse",
    "leading_zeros": "ctlz",
}
_POWER = """define internal {t} @power.{t}({t} %base, i64 %exponent) nounwind {{
start: br label %loop
loop:
%result = phi {t} [{one}, %start], [%next, %loop]
%square = phi {t} [%base, %start], [%squared, %loop]
%rest = phi i64 [%exponent, %start], [%half, %loop]
%is_odd = trunc i64 %rest to i1
%product = {mul} {t} %result, %square
%next = select i1 %is_odd, {t} %product, {t} %result
%squared = {mul} {t} %square, %square
%half = lshr i64 %rest, 1
%goes_on = icmp ne i64 %half, 0
br i1 %goes_on, label %loop, label %done
done: ret {t} %next
}}"""


class Value(NamedTuple):
    text: str
    dtype: Type


def scalar_type(dtype: Type) -> str:
    """A half is kept as its bits, since not every processor has such numbers."""
    if dtype.kind == "f" and dtype.itemsize > 2:
        return "float" if dtype.itemsize == 4 else "double"
    return "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"


def constant(number: np.generic) -> Value:
    dtype = number.dtype
    bits = int.from_bytes(number.tobytes(), "little", signed=True)
    if dtype.kind == "b":
        return Value("true" if number else "false", dtype)
    if dtype.kind == "f" and dtype.itemsize > 2:
        return Value(f"bitcast (i{8 * dtype.itemsize} {bits} to {scalar_type(dtype)})", dtype)
    return Value(str(bits), dtype)


class Code:
    """Instructions on `width` lanes. Calling it emits an operation, as with the IR's builder."""

    def __init__(self, prefix: str, width: int, declarations: dict[str, None]) -> None:
        self.width, self.lines, self._prefix = width, list[str](), prefix
        self._declarations = declarations

    def emit(self, instruction: str) -> str:
        name = f"%{self._prefix}{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def type(self, dtype: Type) -> str:
        return scalar_type(dtype) if self.width == 1 else f"<{self.width} x {scalar_type(dtype)}>"

    def typed(self, value: Value) -> str:
        return f"{self.type(value.dtype)} {value.text}"

    def spread(self, scalar: Value) -> Value:
        """The same number in every lane."""
        if self.width == 1:
            return scalar
        kind, element = self.type(scalar.dtype), scalar_type(scalar.dtype)
        first = self.emit(f"insertelement {kind} undef, {element} {scalar.text}, i32 0")
        order = f"<{self.width} x i32> zeroinitializer"
        return Value(
            self.emit(f"shufflevector {kind} {first}, {kind} undef, {order}"), scalar.dtype
        )

    def number(self, dtype: Type, number: float) -> Value:
        return self.spread(constant(dtype.type(number)))

    def __call__(self, name: str, *given: Value | float) -> Value:
        dtype = next(x.dtype for x in given[name == "select" :] if isinstance(x, Value))
        values = [x if isinstance(x, Value) else self.number(dtype, x) for x in given]
        if name == "copy":
            return values[0]
        if name == "select":
            return Value(self.emit(f"select {', '.join(map(self.typed, values))}"), dtype)
        if dtype == F16 or (dtype != F64 and name in operations.FUNCTIONS and name != "fma"):
            result = self(name, *(self.convert(v, F64) if v.dtype == dtype else v for v in values))
            return result if result.dtype == BOOL else self.convert(result, dtype)
        if name in _INTRINSICS:
            return self._intrinsic(_INTRINSICS[name], *values)
        if name in operations.FUNCTIONS:
            return self._c_function(name, *values)
        if name in operations.COMPARISONS:
            return self._compare(name, *values)
        if name in _PLAIN:
            return self._binary("f" * (dtype.kind == "f") + name, *values)
        special: Callable[..., Value] = getattr(self, f"_{name}")
        return special(*values)

    def _binary(self, instruction: str, a: Value, b: Value) -> Value:
        return Value(self.emit(f"{instruction} {self.typed(a)}, {b.text}"), a.dtype)

    def _cast(self, instruction: str, a: Value, target: Type) -> Value:
        return Value(self.emit(f"{instruction} {self.typed(a)} to {self.type(target)}"), target)

    def _compare(self, name: str, a: Value, b: Value) -> Value:
        if a.dtype.kind == "f":
            test = "fcmp une" if name == "ne" else f"fcmp o{name}"
        else:
            sign = "" if name in ("eq", "ne") else "s" if a.dtype.kind == "i" else "u"
            test = f"icmp {sign}{name}"
        return Value(self._binary(test, a, b).text, BOOL)

    def _intrinsic(self, name: str, *values: Value) -> Value:
        dtype = values[0].dtype
        suffix = f"{'f' if dtype.kind == 'f' else 'i'}{8 * dtype.itemsize}"
        callee = f"{self.type(dtype)} @llvm.{name}.{f'v{self.width}' * (self.width > 1)}{suffix}"
        kinds, arguments = [self.type(dtype)] * len(values), list(map(self.typed, values))
        if name == "ctlz":
            kinds, arguments = [*kinds, "i1"], [*arguments, "i1 false"]
        self._declarations[f"declare {callee}({', '.join(kinds)})"] = None
        return Value(self.emit(f"call {callee}({', '.join(arguments)})"), dtype)

    def _lane_by_lane(self, callee: str, *values: Value) -> Value:
        dtype, result = values[0].dtype, "undef"
        for lane in range(self.width):
            parts = (
                v.text
                if self.width == 1
                else self.emit(f"extractelement {self.typed(v)}, i32 {lane}")
                for v in values
            )
            listed = (
                f"{scalar_type(v.dtype)} {part}" for v, part in zip(values, parts, strict=True)
            )
            # LLVM would otherwise put its own, differently rounded, results in place of some.
            one = self.emit(f"call {scalar_type(dtype)} @{callee}({', '.join(listed)}) nobuiltin")
            if self.width == 1:
                return Value(one, dtype)
            element = f"{scalar_type(dtype)} {one}"
            result = self.emit(f"insertelement {self.type(dtype)} {result}, {element}, i32 {lane}")
        return Value(result, dtype)

    def _c_function(self, name: str, *values: Value) -> Value:
        kinds = ", ".join(["double"] * len(values))
        self._declarations[f"declare double @{name}({kinds}) nounwind nobuiltin"] = None
        return self._lane_by_lane(name, *values)

    def _power(self, base: Value, exponent: Value) -> Value:
        kind, mul = scalar_type(base.dtype), "fmul" if base.dtype.kind == "f" else "mul"
        one = constant(base.dtype.type(1)).text
        self._declarations[_POWER.format(t=kind, one=one, mul=mul)] = None
        return self._lane_by_lane(f"power.{kind}", base, exponent)

    def _safe_divisor(self, b: Value) -> Value:
        """The processor traps on 0 and may on -1, even in a lane that is not running."""
        traps = self("eq", b, 0)
        if b.dtype.kind == "i":
            traps = self("or", traps, self("eq", b, -1))
        return self("select", traps, 1, b)

    def _div(self, a: Value, b: Value) -> Value:
        if a.dtype.kind == "f":
            return self._binary("fdiv", a, b)
        if a.dtype.kind == "u":
            quotient = self._binary("udiv", a, self._safe_divisor(b))
        else:
            quotient = self._binary("sdiv", a, self._safe_divisor(b))
            quotient = self("select", self("eq", b, -1), self._neg(a), quotient)
        return self("select", self("eq", b, 0), 0, quotient)

    def _rem(self, a: Value, b: Value) -> Value:
        return self._binary("srem" if a.dtype.kind == "i" else "urem", a, self._safe_divisor(b))

    def _neg(self, a: Value) -> Value:
        if a.dtype.kind == "f":
            return Value(self.emit(f"fneg {self.typed(a)}"), a.dtype)
        return self("sub", 0, a)

    def _abs(self, a: Value) -> Value:
        if a.dtype.kind == "f":
            return self._intrinsic("fabs", a)
        return self("select", self("lt", a, 0), self._neg(a), a)

    def _extreme(self, comparison: str, a: Value, b: Value) -> Value:
        wins = self(comparison, b, a)
        return self(
            "select", self("or", wins, self("ne", a, a)) if a.dtype.kind == "f" else wins, b, a
        )

    def _min(self, a: Value, b: Value) -> Value:
        return self._extreme("lt", a, b)

    def _max(self, a: Value, b: Value) -> Value:
        return self._extreme("gt", a, b)

    def _not(self, a: Value) -> Value:
        return self("xor", a, self.spread(constant(np.invert(a.dtype.type(0)))))

    def _shift(self, instruction: str, a: Value, count: Value) -> Value:
        width = 8 * a.dtype.itemsize
        fits = self("lt", self.reinterpret(count, operations.bits_type(a.dtype)), width)
        shifted = self._binary(instruction, a, self("select", fits, count, width - 1))
        return shifted if instruction == "ashr" else self("select", fits, shifted, 0)

    def _shl(self, a: Value, count: Value) -> Value:
        return self._shift("shl", a, count)

    def _shr(self, a: Value, count: Value) -> Value:
        return self._shift("ashr" if a.dtype.kind == "i" else "lshr", a, count)

    def reinterpret(self, a: Value, target: Type) -> Value:
        if scalar_type(a.dtype) == scalar_type(target):
            return Value(a.text, target)
        return self._cast("bitcast", a, target)

    def convert(self, a: Value, target: Type) -> Value:
        source = a.dtype
        if source == target:
            return a
        if source.kind == "f" and target.kind in "iu":
            return self._saturated(a, target)
        if target.kind == "b":
            return self("ne", a, 0)
        if source == F16:
            return self.convert(self._widened(a), target)
        if target == F16:
            return self._narrowed(self.convert(a, F64))
        if source.kind == "f":
            return self._cast("fpext" if target == F64 else "fptrunc", a, target)
        if target.kind == "f":
            return self._cast("sitofp" if source.kind == "i" else "uitofp", a, target)
        if source.itemsize < target.itemsize or source.kind == "b":
            return self._cast("sext" if source.kind == "i" else "zext", a, target)
        if source.itemsize > target.itemsize:
            return self._cast("trunc", a, target)
        return Value(a.text, target)

    def to_word(self, a: Value) -> Value:
        """Its bits, with zeros above them."""
        bits = a if a.dtype.kind == "b" else self.reinterpret(a, operations.bits_type(a.dtype))
        return self.convert(bits, U64)

    def from_word(self, word: Value, dtype: Type) -> Value:
        if dtype.kind == "b":
            return self._cast("trunc", word, dtype)
        return self.reinterpret(self.convert(word, operations.bits_type(dtype)), dtype)

    def _saturated(self, a: Value, target: Type) -> Value:
        wide, lowest, highest, for_nan = operations.conversion_limits(a.dtype, target)
        exact, limit = self.convert(a, F64), partial(self.number, wide)
        low, high = self("le", exact, float(lowest)), self("ge", exact, float(highest))
        is_nan = self("ne", exact, exact)
        inside = self("select", self("or", self("or", low, high), is_nan), 0.0, exact)
        whole = self._cast("fptosi" if wide.kind == "i" else "fptoui", inside, wide)
        for applies, number in ((low, lowest), (high, highest), (is_nan, for_nan)):
            whole = self("select", applies, limit(number), whole)
        return self.convert(whole, target)

    def _widened(self, half: Value) -> Value:
        bits = self.convert(self.reinterpret(half, _U16), I64)
        magnitude = self("and", bits, 0x7FFF)
        normal = self("add", self("shl", magnitude, 42), 1023 - 15 << 52)
        tiny = self.reinterpret(self("mul", self.convert(magnitude, F64), 2.0**-24), I64)
        wide = self("select", self("lt", magnitude, 0x400), tiny, normal)
        wide = self("select", self("ge", magnitude, 0x7C00), self("or", normal, 0x7FF << 52), wide)
        return self.reinterpret(
            self("or", wide, self("shl", self("xor", bits, magnitude), 48)), F64
        )

    def _narrowed(self, double: Value) -> Value:
        """Rounds to the nearest half, and to the even one of two."""
        magnitude = self._abs(double)
        bits = self.reinterpret(magnitude, I64)
        bias = self("add", self("and", self("shr", bits, 42), 1), (1 << 41) - 1)
        normal = self("sub", self("shr", self("add", bits, bias), 42), 1023 - 15 << 10)
        # The floats above 2**28 are as far apart as the smallest halves.
        tiny = self("and", self.reinterpret(self("add", magnitude, 2.0**28), I64), 0x7FF)
        half = self("select", self("lt", magnitude, 2.0**-14), tiny, self("min", normal, 0x7C00))
        half = self("select", self("ne", double, double), 0x7E00, half)
        sign = self("and", self("shr", self.reinterpret(double, I64), 48), 0x8000)
        return self.reinterpret(self.convert(self("or", half, sign), _U16), F16)
