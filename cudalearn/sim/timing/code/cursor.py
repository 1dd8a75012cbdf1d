"""The place that a walk through a routine has reached, and what everything holds there."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from cudalearn.sim.findings import Site
from cudalearn.sim.ir.program import Operand, Register, Type
from cudalearn.sim.timing.code.values import Stretch, Term, Value, Values, is_natural, split

_WITHOUT_SIGNS = {"floor_divide": "div", "modulo": "rem"}

State = dict[Hashable, Any]
"""By register, memory, `Element` and `Floor`."""


class Floor(NamedTuple):
    """Stands for the least that a value can be, as the branches on the way here have shown."""

    of: Value


class Cursor:
    def __init__(self, site: Site) -> None:
        self.values, self.stretches = Values(), list[Stretch]()
        self.effects, self.visits = list[Value](), list[int]()
        self.misses = list[Any]()
        """The local arrays that were given an index that is not a constant."""
        self.door: Stretch | None = None
        self.site, self.state = site, State()
        self.here = self.begin_stretch(0, 0)

    def begin_stretch(self, rank: int, above: int) -> Stretch:
        number = len(self.stretches)
        self.here = Stretch(rank, number, above | 1 << number, self.door)
        self.stretches.append(self.here)
        return self.here

    def value(self, name: str, dtype: Type | None, *operands: Any, detail: Any = None) -> Value:
        return self.values.add(Value(name, dtype, list(operands), self.site, self.here, detail))

    def effect(self, name: str, dtype: Type | None, *operands: Any, detail: Any = None) -> Value:
        self.effects.append(self.value(name, dtype, *operands, detail=detail))
        return self.effects[-1]

    def _is_natural(self, term: Term) -> bool:
        base, offset = split(term)
        floor = self.state.get(Floor(base)) if isinstance(base, Value) else None
        return is_natural(term) or (floor is not None and floor.item() + offset >= 0)

    def compute(self, name: str, dtype: Type, operands: list[Term]) -> Term:
        if name == "from_the_end" and self._is_natural(operands[0]):
            return operands[0]
        if name in _WITHOUT_SIGNS and dtype.kind != "f" and all(map(self._is_natural, operands)):
            name = _WITHOUT_SIGNS[name]
        return self.values.compute(name, dtype, operands, self.site, self.here)

    def read(self, operand: Operand) -> Term:
        if not isinstance(operand, Register):
            return operand
        term: Term = self.state.get(operand, operand.dtype.type(0))
        return term

    def knowing(self, condition: Value, holds: bool) -> State:
        """The state on one side of a branch."""
        names = ("lt", "le", "gt", "ge")
        if condition.name not in names or condition.operands[0].dtype.kind != "i":
            return self.state
        smaller, larger = condition.operands[:: 1 if (condition.name in names[:2]) == holds else -1]
        base, offset = split(larger)
        if isinstance(smaller, Value) or not isinstance(base, Value):
            return self.state
        least = smaller.item() + ((condition.name in ("lt", "gt")) == holds) - offset
        return self.state | {Floor(base): smaller.dtype.type(least)}

    def mark(self) -> tuple[int, ...]:
        return len(self.values.made), *map(len, self._logs())

    def go_back(self, mark: tuple[int, ...]) -> None:
        self.values.forget_since(mark[0])
        for log, count in zip(self._logs(), mark[1:], strict=True):
            del log[count:]

    def _logs(self) -> tuple[list[Any], ...]:
        return self.stretches, self.effects, self.visits, self.misses
