"""Chooses the instructions for a routine's values, leaving out what nothing needs."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from cudalearn.sim.ir import operations
from cudalearn.sim.ir.aliasing import Origins
from cudalearn.sim.ir.program import Declared
from cudalearn.sim.timing.code import prices
from cudalearn.sim.timing.code.prices import Price
from cudalearn.sim.timing.code.values import Term, Value, is_constant, split, zero_bits

_KEEP_LOW_BITS = {
    *"add sub mul neg and or xor not shl select choice merge carried convert reinterpret".split()
}
"""The low half of their result depends on the low halves of their operands alone."""
_OF_LOOPS = ("branch", "predicate", "repeat", "enter_range", "advance_range")
_BITWISE = ("and", "or", "xor", "not")


class Instruction(NamedTuple):
    """One value's machine instructions."""

    inputs: list[Value]
    price: Price
    words: int
    """The registers that its result takes."""
    width: int = 1
    """For a load of shared memory, how many of the source's it stands for."""


@dataclass
class _Selector:
    origins: Origins
    has_fast_math: bool
    is_wide: dict[Value, bool] = field(default_factory=dict)
    """For each value that is needed, whether its upper 32 bits are."""
    uses: Counter[Value] = field(default_factory=Counter)
    divided: set[tuple[object, ...]] = field(default_factory=set)

    def is_in(self, access: Value, *spaces: str) -> bool:
        return all(
            isinstance(a, Declared) and a.space in spaces for a in self.origins[access.detail]
        )

    def operands(self, value: Value) -> list[Term]:
        """An access adds a constant to its address for nothing."""
        if value.name not in operations.ACCESSES:
            return value.operands
        return [split(value.operands[0])[0] or value.operands[0], *value.operands[1:]]

    def _widths(self, value: Value) -> list[bool]:
        name, count, is_wide = value.name, len(value.operands), self.is_wide[value]
        if name in operations.ACCESSES:
            return [not self.is_in(value, "shared", "local", "constant"), *[True] * (count - 1)]
        if name == "from_the_end":
            return [True, is_wide]
        if name in _KEEP_LOW_BITS and value.dtype is not None and value.dtype.kind in "iu":
            return [is_wide and not prices.fits_a_word(value)] * count
        return [True] * count

    def demand(self, effects: list[Value]) -> None:
        pending = [(effect, True) for effect in effects]
        while pending:
            value, is_wide = pending.pop()
            is_wide &= value.dtype is not None and value.dtype.itemsize == 8
            if (is_new := value not in self.is_wide) or is_wide > self.is_wide[value]:
                self.is_wide[value] = is_wide
                for operand, width in zip(self.operands(value), self._widths(value), strict=True):
                    if isinstance(operand, Value):
                        self.uses[operand] += is_new
                        pending.append((operand, width))

    def fused(self, value: Value) -> Value | None:
        """The product that a sum's instruction takes in."""
        for term in value.operands if value.name in ("add", "sub") else ():
            if (
                isinstance(term, Value)
                and term.name == "mul"
                and term.place.door is value.place.door
            ):
                is_free = term.dtype is not None and (
                    term.dtype.kind == "f" or prices.is_shift(term)
                )
                if is_free or (self.uses[term] == 1 and term.place is value.place):
                    return term
        return None

    def joined(self, value: Value) -> list[Value]:
        """One instruction makes any bitwise function of three values, and one rotates."""
        if value.name not in _BITWISE:
            return []
        parts = [x for x in value.operands if isinstance(x, Value) and self.uses[x] == 1]
        if {x.name for x in parts} == {"shl", "shr"} and len({x.operands[0] for x in parts}) == 1:
            return parts
        return [x for x in parts if x.name in _BITWISE and x.place is value.place][:1]

    def instruction(self, value: Value) -> Instruction:
        is_wide, terms = self.is_wide[value], self.operands(value)
        if product := self.fused(value):
            terms = [*(term for term in terms if term is not product), *product.operands]
            price = prices.of_multiply_add(product, is_wide)
        elif joined := self.joined(value):
            terms = [term for term in terms if not any(term is part for part in joined)]
            terms += [term for part in joined for term in part.operands]
            price = prices.of(value, is_wide, self.has_fast_math)
        elif value.name == "advance_range":
            price = prices.of_range(is_item_used=self.uses[value.detail] > prices.COUNTER_USES)
        else:
            price = prices.of(value, is_wide, self.has_fast_math)
        if value.name in prices.DIVISIONS and value.dtype is not None and value.dtype.kind != "f":
            key = tuple(x.item() if is_constant(x) else x for x in terms)  # type: ignore[union-attr]
            price = min(price, prices.OF_THE_SAME_DIVISION) if key in self.divided else price
            self.divided.add(key)
        has_result = (
            value.dtype is not None
            and value.dtype.kind != "b"
            and value.name not in ("store", "overwritten")
        )
        words = has_result * (1 + (is_wide and not prices.fits_a_word(value)))
        return Instruction([term for term in terms if isinstance(term, Value)], price, words)


def _widen_shared_loads(selector: _Selector, chosen: dict[Value, Instruction]) -> None:
    """Neighbouring words of shared memory come in one load, if they are known to be aligned."""
    neighbours: defaultdict[object, dict[int, Value]] = defaultdict(dict)
    for value in chosen:
        is_plain = value.name == "load" and value.detail.detail.size in (4, 8)
        if is_plain and selector.is_in(value, "shared"):
            base, offset = split(value.operands[0])
            neighbours[base, value.place, value.dtype, *value.operands[2:]][offset] = value
    for loads in neighbours.values():
        for size in (16, 8):
            for offset, first in list(loads.items()):
                places = range(offset, offset + size, first.detail.detail.size)
                is_aligned = 1 << zero_bits(first.operands[0]) >= size
                if is_aligned and len(places) > 1 and all(place in loads for place in places):
                    leader, *others = sorted(map(loads.pop, places), key=first.place.values.index)
                    chosen[leader] = chosen[leader]._replace(width=len(places))
                    chosen |= dict.fromkeys(others, Instruction([leader], prices.FREE, 1, width=0))


def _without_idle_loops(selector: _Selector, effects: list[Value]) -> list[Value]:
    """A loop that only counts is kept only if something that is needed comes from it."""
    steering = [e for e in effects if e.name in _OF_LOOPS and e.place.door is not None]
    kept = [e for e in effects if e.name not in _OF_LOOPS or e.place.door is None]
    selector.demand(kept)
    while True:
        doors = {value.place.door for value in selector.is_wide}
        doors |= {door.door for door in doors if door is not None}
        more = [e for e in steering if e.place.door in doors and e not in selector.is_wide]
        if not more:
            return kept
        selector.demand(more)
        kept += more


def select(effects: list[Value], origins: Origins, has_fast_math: bool) -> dict[Value, Instruction]:
    selector = _Selector(origins, has_fast_math)
    effects = _without_idle_loops(selector, effects)
    chosen, pending = dict[Value, Instruction](), list(effects)
    while pending:
        if (value := pending.pop()) not in chosen:
            chosen[value] = selector.instruction(value)
            pending += chosen[value].inputs
    _widen_shared_loads(selector, chosen)
    return chosen
