"""Copies of arrays that live on a real GPU, so that `explain` can simulate a launch on them."""

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Allocation, Window, allocate, contiguous_strides, extent

_ALIGNMENT = 256


def is_foreign(value: Any) -> bool:
    return hasattr(type(value), "__cuda_array_interface__")


def _layout(array: Any) -> tuple[int, tuple[int, ...], tuple[int, ...], np.dtype[Any]]:
    interface = array.__cuda_array_interface__
    dtype = np.dtype(array.dtype if interface["typestr"][1] == "V" else interface["typestr"])
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or contiguous_strides(shape, dtype.itemsize)
    return interface["data"][0], shape, tuple(strides), dtype


def _addresses(array: Any) -> tuple[int, int]:
    pointer, shape, strides, dtype = _layout(array)
    low, high = extent(shape, strides, dtype.itemsize)
    return pointer + low, pointer + high


class ForeignArrays:
    """Arrays that overlap on the GPU share an allocation here, and keep their alignment."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner
        self._regions: list[tuple[int, int, Allocation]] = []

    def _region(self, low: int, high: int) -> tuple[int, Allocation] | None:
        return next(((a, found) for a, b, found in self._regions if a <= low and high <= b), None)

    def adopt(self, arrays: Iterable[Any]) -> None:
        spans = sorted(span for span in map(_addresses, arrays) if not self._region(*span))
        merged: list[list[int]] = []
        for low, high in spans:
            if merged and low < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], high)
            else:
                merged.append([low, high])
        for low, high in merged:
            start = low - low % _ALIGNMENT
            allocation = allocate(high - start, self._owner, written=True)
            if high > low:
                allocation.data[low - start : high - start] = _download(low, high - low)
            self._regions.append((start, high, allocation))

    def window(self, array: Any) -> Window:
        self.adopt([array])
        region = self._region(*_addresses(array))
        assert region is not None
        pointer, shape, strides, dtype = _layout(array)
        return Window(region[1], pointer - region[0], shape, strides, dtype)


def _download(pointer: int, size: int) -> Any:
    real = importlib.import_module("numba.cuda.api")
    real.synchronize()
    interface = {"shape": (size,), "typestr": "|u1", "data": (pointer, False), "version": 3}
    return real.from_cuda_array_interface(interface).copy_to_host()
