"""Loads, stores and atomics. Every counter and check of memory hangs on `_observe`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cudalearn.sim.checks import bounds, traffic, uninitialized
from cudalearn.sim.engine import atomics
from cudalearn.sim.engine.arithmetic import bits
from cudalearn.sim.engine.lanes import Lanes, take
from cudalearn.sim.engine.memory import Array
from cudalearn.sim.engine.views import View
from cudalearn.sim.findings import Site
from cudalearn.sim.program import AccessKind, Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch


@dataclass(slots=True)
class Instruction:
    site: Site
    kind: AccessKind
    dtype: np.dtype[Any]
    operation: str = ""
    result_is_used: bool = True
    is_part: bool = False
    """One element of a wide access, which is checked by itself but counted with the others."""
    is_guess: bool = False
    """A load whose value a `cas` confirms, so that it races with nothing in the launch."""


@dataclass(slots=True)
class Access:
    """One instruction as some lanes carry it out. `places` count elements of the memory."""

    site: Site
    kind: AccessKind
    size: int
    array: Array
    lanes: Lanes
    places: np.ndarray
    changes: np.ndarray | None = None
    """For a store or an atomic: whether each lane changed what memory held."""
    overruled: np.ndarray | None = None
    """For a store: whether another lane stored something else in the same place."""

    def offset(self, position: Any) -> Any:
        """The byte that a lane touches, within its own copy of the memory."""
        offset, pitch = self.places[position] * self.size, self.array.memory.pitch
        return offset % pitch if pitch else offset

    def element(self, position: int) -> str:
        index = tuple(int(k) for k in self.array.layout.indices(self.offset(position)))
        return f"element {index[0] if len(index) == 1 else index}"


def _observe(batch: "Batch", access: Access, instruction: Instruction) -> None:
    if not instruction.is_part:
        traffic.count(batch.launch.record.lines[access.site], access)
        batch.trace_access(access, instruction.dtype)
    memory = access.array.memory
    if memory.shadow is not None and not instruction.is_guess:
        memory.shadow.track(batch, access)
    if memory.streams is not None:
        memory.streams.track(batch, access)


def _locate(
    instruction: Instruction, batch: "Batch", lanes: Lanes, array: Array, offset: Value
) -> Access:
    size, memory = instruction.dtype.itemsize, array.memory
    places = offset >> (size.bit_length() - 1)
    if memory.pitch:
        copies = lanes.slots if memory.space == "local" else batch.layout.blocks_of(lanes)
        step = memory.pitch // size
        places = places + lanes.derived((memory.space, step), lambda: copies * step)
    return Access(instruction.site, instruction.kind, size, array, lanes, lanes.each(places))


def _by_array(
    perform: Callable[..., Value],
    instruction: Instruction,
    batch: "Batch",
    view: View,
    *values: Value,
) -> Value:
    number, offset, _, _, stray = view
    lanes, arrays = batch.lanes, batch.launch.arrays
    if type(stray) is np.ndarray or stray:
        bounds.refuse_strays(batch, instruction.site, instruction.kind, stray)
    if type(number) is not np.ndarray:
        held = arrays[number].layout.dtype
        if held.names and held.itemsize % instruction.dtype.itemsize:
            return _by_byte(perform, instruction, batch, view, *values)
        return perform(instruction, batch, lanes, arrays[number], offset, *values)
    results = np.zeros(lanes.count, instruction.dtype)
    for chosen in np.unique(number):
        positions = np.flatnonzero(number == chosen)
        part = (lanes.where(number == chosen), arrays[chosen], *take((offset, *values), positions))
        if (result := perform(instruction, batch, *part)) is not None:
            results[positions] = result
    return results


def _by_byte(
    perform: Callable[..., Value],
    instruction: Instruction,
    batch: "Batch",
    view: View,
    *values: Value,
) -> Value:
    """A field of packed records, which may start anywhere: a GPU moves it byte by byte."""
    lanes, array, size = batch.lanes, batch.launch.arrays[view[0]], instruction.dtype.itemsize
    if instruction.kind == "atomic":
        bounds.require_aligned(batch, instruction.site, view, size, "field starts")
        return perform(instruction, batch, lanes, array, view[1], *values)
    byte = replace(instruction, dtype=np.dtype(np.uint8))
    whole = np.array(lanes.each(values[0])) if values else np.empty(lanes.count, instruction.dtype)
    for k, column in enumerate(whole.view(np.uint8).reshape(-1, size).T):
        if values:
            perform(byte, batch, lanes, array, view[1] + k, column)
        else:
            column[:] = perform(byte, batch, lanes, array, view[1] + k)
    return None if values else whole


def _load(
    instruction: Instruction, batch: "Batch", lanes: Lanes, array: Array, offset: Value
) -> Value:
    access = _locate(instruction, batch, lanes, array, offset)
    uninitialized.check(batch, access)
    _observe(batch, access, instruction)
    data = array.memory.as_type(instruction.dtype)
    uniform = type(offset) is not np.ndarray and not array.memory.pitch
    return data[access.places[0]] if uniform else data.take(access.places)


def _store(
    instruction: Instruction,
    batch: "Batch",
    lanes: Lanes,
    array: Array,
    offset: Value,
    value: Value,
) -> None:
    access = _locate(instruction, batch, lanes, array, offset)
    memory, new = array.memory, bits(value)
    data = memory.as_type(new.dtype)
    if memory.shadow is None and memory.streams is None:
        data[access.places] = new
    else:
        access.changes = data.take(access.places) != new
        data[access.places] = new
        access.overruled = data.take(access.places) != new
    uninitialized.mark_written(access)
    batch.launch.memory_version += 1
    _observe(batch, access, instruction)


def _atomic(
    instruction: Instruction,
    batch: "Batch",
    lanes: Lanes,
    array: Array,
    offset: Value,
    *values: Value,
) -> Value:
    access = _locate(instruction, batch, lanes, array, offset)
    if instruction.operation != "exch":
        uninitialized.check(batch, access)
    uninitialized.mark_written(access)
    data = array.memory.as_type(instruction.dtype)
    old, access.changes = atomics.apply(
        instruction.operation, data, access.places, lanes.each(values[0]), lanes.each(values[-1])
    )
    batch.launch.memory_version += bool(access.changes.any())
    _observe(batch, access, instruction)
    batch.order.pass_atomic(access, instruction.result_is_used)
    return old


def load(instruction: Instruction, batch: "Batch", view: View) -> Value:
    return _by_array(_load, instruction, batch, view)


def store(instruction: Instruction, batch: "Batch", view: View, value: Value) -> None:
    _by_array(_store, instruction, batch, view, value)


def atomic(instruction: Instruction, batch: "Batch", view: View, *values: Value) -> Value:
    return _by_array(_atomic, instruction, batch, view, *values)


def account_wide(instruction: Instruction, batch: "Batch", view: View, width: int) -> None:
    """Counts and traces `width` elements in a row as one access."""
    whole = Instruction(
        instruction.site, instruction.kind, np.dtype(f"V{width * instruction.dtype.itemsize}")
    )

    def account(_: Instruction, __: "Batch", lanes: Lanes, array: Array, offset: Value) -> None:
        access = _locate(whole, batch, lanes, array, offset)
        traffic.count(batch.launch.record.lines[access.site], access)
        batch.trace_access(access, instruction.dtype)

    _by_array(account, instruction, batch, view)
