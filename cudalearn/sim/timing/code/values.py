"""A routine as values in straight stretches, each computed once and as early as it can be."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cudalearn.sim.findings import Site
from cudalearn.sim.ir import operations
from cudalearn.sim.ir.program import Type

_MOST_ALIGNMENT = 8


@dataclass(eq=False)
class Stretch:
    """Instructions with no branch among them. Unrolling makes many from one block."""

    rank: int
    """Of the block that it starts with."""
    number: int
    above: int
    """Bit n is set if every way here leads through stretch n."""
    door: "Stretch | None"
    """What comes before the innermost loop around it that is still a loop."""
    values: list["Value"] = field(default_factory=list)

    def follows(self, other: "Stretch") -> bool:
        return bool(self.above >> other.number & 1)


@dataclass(eq=False, slots=True)
class Value:
    """The result of an operation or an idiom, a merge of several values, or an effect."""

    name: str
    dtype: Type | None
    operands: list[Any]
    site: Site
    place: Stretch
    detail: Any = None
    is_uniform: bool = False
    """The same for a whole block, so that it needs none of a thread's registers."""
    is_natural: bool = False
    zero_bits: int = 0
    """How many of its lowest bits are known to be 0."""
    is_hoisted: bool = False
    is_unseen: bool = False
    """A store that no load may have read so far."""
    runs_with: Stretch | None = None
    """For an access that is made once, outside its loop, the stretch before that loop."""


Term = Value | np.generic


def is_constant(term: Any) -> bool:
    return isinstance(term, np.generic)


def is_natural(term: Term) -> bool:
    return term.is_natural if isinstance(term, Value) else term.item() >= 0


def zero_bits(term: Term) -> int:
    if isinstance(term, Value):
        return term.zero_bits
    number = operations.to_bits(term) | 1 << _MOST_ALIGNMENT
    return (number & -number).bit_length() - 1


def split(term: Term) -> tuple[Term | None, int]:
    """A whole number as a base and a constant offset."""
    if not isinstance(term, Value):
        return None, term.item()
    if term.name == "add" and is_constant(term.operands[1]) and term.operands[1].dtype.kind != "f":
        return term.operands[0], term.operands[1].item()
    return term, 0


def identity(term: Term) -> Hashable:
    return term if isinstance(term, Value) else (term.dtype, term.tobytes())


def _known_bits(value: Value) -> None:
    """Its sign and alignment. The real compiler knows neither of a thread's position."""
    name, operands = value.name, value.operands
    if value.dtype is None or value.dtype.kind not in "biu":
        return
    value.is_natural = value.dtype.kind != "i" and value.dtype.itemsize < 8
    if name in operations.CONVERSIONS and operands[0].dtype.kind != "f":
        value.is_natural |= is_natural(operands[0]) and operands[0].dtype.itemsize < 8
        value.zero_bits = zero_bits(operands[0])
    elif name in ("add", "mul", "shr", "min", "or", "xor", "div", "rem"):
        value.is_natural |= all(map(is_natural, operands))
    elif name in ("and", "max"):
        value.is_natural |= any(map(is_natural, operands))
    elif name == "modulo":
        value.is_natural |= is_natural(operands[1])
    if name in ("add", "sub"):
        value.zero_bits = min(map(zero_bits, operands))
    elif name == "mul":
        value.zero_bits = sum(map(zero_bits, operands))
    elif name == "address":
        value.zero_bits = _MOST_ALIGNMENT


class Values:
    """Makes values. It folds constants, keeps a sum's constant outermost, and repeats nothing."""

    def __init__(self) -> None:
        self.made: list[Value] = []
        self._known: dict[Hashable, list[Value]] = {}

    def forget_since(self, count: int) -> None:
        for value in reversed(self.made[count:]):
            value.place.values.pop()
            value.name = "forgotten"
        del self.made[count:]

    def add(self, value: Value) -> Value:
        self.made.append(value)
        value.place.values.append(value)
        _known_bits(value)
        return value

    def _recall(self, key: Hashable, here: Stretch) -> Value | None:
        known = reversed(self._known.get(key, ()))
        return next((v for v in known if v.name != "forgotten" and here.follows(v.place)), None)

    def shared(self, value: Value, is_uniform: bool | None = None) -> Value:
        """An equal value that is at hand, or this one, moved out of the loops that it can leave."""
        detail = None if value.name == "load" else value.detail
        key = value.name, value.dtype, detail, *map(identity, value.operands)
        if (found := self._recall(key, value.place)) is not None:
            return found
        inputs = [operand for operand in value.operands if isinstance(operand, Value)]
        while (door := value.place.door) and all(door.follows(x.place) for x in inputs):
            value.place, value.is_hoisted = door, True
        value.is_uniform = all(x.is_uniform for x in inputs) if is_uniform is None else is_uniform
        self._known.setdefault(key, []).append(self.add(value))
        return value

    def compute(
        self, name: str, dtype: Type, operands: list[Term], site: Site, here: Stretch
    ) -> Term:
        if name in operations.ARITHMETIC and all(map(is_constant, operands)):
            targets = [dtype] * (name in operations.CONVERSIONS)
            with np.errstate(all="ignore"):
                folded: Term = operations.ARITHMETIC[name].meaning(*operands, *targets)
            return folded
        if name == "select" and is_constant(operands[0]):
            return operands[1] if operands[0] else operands[2]
        if dtype.kind in "iu" and name in ("add", "sub", "mul"):
            return self._linear(name, dtype, operands, site, here)
        return self.shared(Value(name, dtype, operands, site, here))

    def _linear(
        self, name: str, dtype: Type, operands: list[Term], site: Site, here: Stretch
    ) -> Term:
        def make(operation: str, *terms: Term) -> Value:
            return self.shared(Value(operation, dtype, list(terms), site, here))

        def constant(number: int) -> np.generic:
            wrapped: np.generic = operations.from_bits(number, dtype)
            return wrapped

        (x, a), (y, b) = map(split, operands)
        if name == "mul" and x is not None and y is not None:
            return make("mul", *operands)
        if name == "mul":
            base, factor = (y, a) if x is None else (x, b)
            assert base is not None
            if not factor:
                return constant(0)
            base, offset = base if factor == 1 else make("mul", base, constant(factor)), a * b
        elif y is None or (x is None and name == "add"):
            base, offset = x or y, a + b if name == "add" else a - b
        elif x is None:
            return make("sub", *operands)
        elif name == "sub" and x is y:
            return constant(a - b)
        else:
            base, offset = make(name, x, y), a + b if name == "add" else a - b
        assert base is not None
        return make("add", base, constant(offset)) if constant(offset) else base
