"""A block's shared arrays, kept as bytes so that those which overlap show each other's writes."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from cudalearn.sim.records import ArrayLayout, BlockTrace, Touch

_MOST_ELEMENTS, _SHOWN_OF_UNTOUCHED = 4096, 32


@dataclass(frozen=True)
class SharedArray:
    name: str
    size: int
    shown: int
    """Up to the last row, or for a vector the last element, that the block touches."""
    columns: int


def label(value: Any) -> str:
    """The fewest digits that tell a number from every other of its type."""
    if isinstance(value, tuple):
        return f"({', '.join(map(label, value))}{',' * (len(value) == 1)})"
    return str(value).removesuffix(".0") if isinstance(value, np.floating) else str(value)


def _described(layout: ArrayLayout, touches: list[Touch]) -> SharedArray:
    size, ends = prod(layout.shape), [int(t.offsets.max()) for t in touches if t.array == layout]
    last = max(ends) // layout.dtype.itemsize if ends else min(size, _SHOWN_OF_UNTOUCHED) - 1
    last = min(last, _MOST_ELEMENTS - 1)
    if len(layout.shape) == 1 or layout.shape[-1] > _MOST_ELEMENTS:
        return SharedArray(layout.name, size, last + 1, min(last + 1, 16 if last < 256 else 32))
    columns = layout.shape[-1]
    return SharedArray(layout.name, size, (last // columns + 1) * columns, columns)


class Tiles:
    def __init__(self, trace: BlockTrace) -> None:
        shared = (array for array in trace.arrays if array.space == "shared" and all(array.shape))
        self._layouts, touches = list(dict.fromkeys(shared)), trace.touches
        self.arrays = [_described(layout, touches) for layout in self._layouts]
        # For each memory, its bytes and whether each has been written.
        self._memories: dict[ArrayLayout | None, np.ndarray] = {}
        for layout in sorted(self._layouts, key=lambda a: prod(a.shape) * a.dtype.itemsize):
            room = prod(layout.shape) * layout.dtype.itemsize
            self._memories[self._memory_of(layout)] = np.zeros((2, room), np.uint8)

    @staticmethod
    def _memory_of(layout: ArrayLayout) -> ArrayLayout | None:
        return None if layout.is_dynamic else layout

    def elements(self, touch: Touch) -> list[tuple[int, int]]:
        """Each is an array's place among these, and an element of it that the access reaches."""
        reached = np.add.outer(touch.offsets, np.arange(touch.values.itemsize)).ravel()
        return [
            (number, element)
            for number, layout in enumerate(self._layouts)
            if self._memory_of(layout) == self._memory_of(touch.array)
            for element in dict.fromkeys((reached // layout.dtype.itemsize).tolist())
            if element < self.arrays[number].shown
        ]

    def write(self, touch: Touch) -> list[tuple[int, int, str]]:
        """The elements, each with what it holds afterwards."""
        data, is_written = self._memories[self._memory_of(touch.array)]
        reached = np.add.outer(touch.offsets, np.arange(touch.values.itemsize)).ravel()
        data[reached], is_written[reached] = touch.values.view(np.uint8), True

        def held(number: int, element: int) -> str:
            dtype = self._layouts[number].dtype
            span = slice(element * dtype.itemsize, (element + 1) * dtype.itemsize)
            is_whole = dtype.names or is_written[span].all()
            return label(data[span].view(dtype)[0]) if is_whole else "part"

        return [(*place, held(*place)) for place in self.elements(touch)]
