"""Sets of lanes, and the registers that hold a value for each."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cudalearn.sim.program import Register, Value


class Lanes:
    """Some of a batch's threads, as sorted slots.

    Blocks are padded to whole warps, so slot s is lane s % 32 of warp s // 32.
    """

    def __init__(self, slots: np.ndarray, width: int) -> None:
        self.slots = slots
        self.width = width
        self.count = len(slots)
        self.dense = self.count == width
        self._derived: dict[Hashable, Any] = {}

    @cached_property
    def warps(self) -> int:
        if self.dense:
            return self.width // 32
        warp = self.slots >> 5
        return 1 + int(np.count_nonzero(warp[1:] != warp[:-1]))

    def derived(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def where(self, chosen: np.ndarray) -> "Lanes":
        positions = np.flatnonzero(chosen)
        if len(positions) == self.count:
            return self
        return Lanes(positions if self.dense else self.slots[positions], self.width)

    def pick(self, value: Value) -> Value:
        """These lanes' part of a value that has an entry for every slot."""
        return value if self.dense else take(value, self.slots)

    def spread(self, value: Value) -> Value:
        """The inverse of `pick`: other slots get zeros."""
        if self.dense:
            return value
        if type(value) is tuple:
            return tuple(self.spread(part) for part in value)
        if type(value) is not np.ndarray:
            return value
        wide = np.zeros(self.width, value.dtype)
        wide[self.slots] = value
        return wide

    def each(self, value: Value) -> np.ndarray:
        """A number as an array with an entry for each lane, even if it is uniform."""
        return value if type(value) is np.ndarray else np.full(self.count, value)

    def overlay(self, wide: Value, value: Value) -> Value:
        """A copy of `wide` in which these lanes hold `value`."""
        if wide is None or value is None:
            return self.spread(value) if wide is None else wide
        if type(value) is tuple:
            return tuple(self.overlay(old, new) for old, new in zip(wide, value, strict=True))
        if type(wide) is np.ndarray:
            merged = wide.copy()
        elif type(value) is not np.ndarray and _same_bits(wide, value):
            return wide
        else:
            merged = np.full(self.width, wide)
        merged[self.slots] = value
        return merged


def _same_bits(a: Value, b: Value) -> bool:
    return a is b or np.asarray(a).tobytes() == np.asarray(b).tobytes()


def take(value: Value, positions: np.ndarray) -> Value:
    if type(value) is np.ndarray:
        return value.take(positions)
    if type(value) is tuple:
        return tuple(take(part, positions) for part in value)
    return value


def identical(a: Value, b: Value) -> bool:
    if type(a) is tuple and type(b) is tuple:
        return all(map(identical, a, b))
    return a is b or (a is not None and b is not None and _same_bits(a, b))


def union(groups: Sequence[Lanes], everyone: Lanes) -> Lanes:
    if len(groups) == 1:
        return groups[0]
    if sum(group.count for group in groups) == everyone.count:
        return everyone
    slots = np.concatenate([group.slots for group in groups])
    slots.sort(kind="stable")
    return Lanes(slots, everyone.width)


class Registers:
    """Values that live from one block to another.

    A value stays packed for the lanes that wrote it until other lanes need it. Arrays are never
    changed in place, so registers share them freely.
    """

    def __init__(self) -> None:
        self._held: dict[Register, tuple[Lanes | None, Value]] = {}

    def read(self, register: Register, lanes: Lanes) -> Value:
        holder, value = self._held.get(register, (None, None))
        if holder is lanes:
            return value
        if holder is not None:
            value = holder.spread(value)
            self._held[register] = (None, value)
        return lanes.pick(value)

    def write(self, register: Register, lanes: Lanes, value: Value, others_need_it: bool) -> None:
        holder, old = self._held.get(register, (lanes, None))
        if others_need_it and holder is not lanes:
            wide = old if holder is None else holder.spread(old)
            self._held[register] = (None, lanes.overlay(wide, value))
        else:
            self._held[register] = (lanes, value)
