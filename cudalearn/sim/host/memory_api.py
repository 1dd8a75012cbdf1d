"""The functions of `numba.cuda` that allocate and copy."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Allocation, Kind, Window, contiguous_strides
from cudalearn.sim.host.arrays import (
    DeviceNDArray,
    device_window,
    new_window,
    order_of,
    require_contiguous,
)
from cudalearn.sim.host.host_arrays import REGISTERED, HostArray, register
from cudalearn.sim.runtime import borrowing
from cudalearn.sim.runtime.session import current


def to_device(obj: Any, stream: Any = 0, copy: bool = True, to: Any = None) -> Any:
    if to is None:
        if is_cuda_array(obj):
            return obj
        obj = obj if isinstance(obj, np.void) else np.asarray(obj)
        to = DeviceNDArray.like(obj, stream)
    if copy:
        to.copy_to_device(obj, stream)
    return to


def device_array(
    shape: Any, dtype: Any = np.float64, strides: Any = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    return DeviceNDArray(new_window(shape, dtype, strides, order), stream)


def pinned_array(
    shape: Any, dtype: Any = np.float64, strides: Any = None, order: str = "C"
) -> HostArray:
    return HostArray.of(new_window(shape, dtype, strides, order, "pinned"))


def mapped_array(
    shape: Any,
    dtype: Any = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    portable: bool = False,
    wc: bool = False,
) -> HostArray:
    return HostArray.of(new_window(shape, dtype, strides, order, "mapped"))


def managed_array(
    shape: Any,
    dtype: Any = np.float64,
    strides: Any = None,
    order: str = "C",
    stream: Any = 0,
    attach_global: bool = True,
) -> HostArray:
    return HostArray.of(new_window(shape, dtype, strides, order, "managed"))


def _layout_like(ary: Any) -> tuple[Any, Any, Any, str]:
    """Without gaps, and with the axes in the same order in memory."""
    array = as_cuda_array(ary).window.array if is_cuda_array(ary) else np.asarray(ary)
    if array.flags.forc:
        return array.shape, array.dtype, None, order_of(array)
    axes = sorted(range(array.ndim), key=lambda axis: array.strides[axis])[::-1]
    strides = contiguous_strides(tuple(array.shape[axis] for axis in axes), array.itemsize)
    return array.shape, array.dtype, [strides[axes.index(axis)] for axis in range(array.ndim)], "C"


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    return device_array(*_layout_like(ary), stream=stream)


def pinned_array_like(ary: Any) -> HostArray:
    return pinned_array(*_layout_like(ary))


def mapped_array_like(
    ary: Any, stream: Any = 0, portable: bool = False, wc: bool = False
) -> HostArray:
    return mapped_array(*_layout_like(ary))


@contextmanager
def _registered(arrays: tuple[np.ndarray, ...], kind: Kind) -> Iterator[list[Window]]:
    windows = []
    for array in arrays:
        require_contiguous(array)
        allocation = Allocation(array.ravel("K").view(np.uint8), None, kind, current())
        windows.append(Window.onto(allocation, array))
    for window in windows:
        register(window.allocation)
    try:
        yield windows
        current().synchronize()
    finally:
        REGISTERED.difference_update(window.allocation for window in windows)


@contextmanager
def pinned(*arylist: np.ndarray) -> Iterator[None]:
    with _registered(arylist, "pinned"):
        yield


@contextmanager
def mapped(*arylist: np.ndarray, stream: Any = 0) -> Iterator[Any]:
    with _registered(arylist, "mapped") as windows:
        arrays = [DeviceNDArray(window, stream) for window in windows]
        yield arrays[0] if len(arrays) == 1 else arrays


def is_cuda_array(obj: Any) -> bool:
    return device_window(obj) is not None


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    if borrowing.can_be_borrowed(obj):
        return DeviceNDArray(*borrowing.windows([obj], current()))
    if (window := device_window(obj)) is None:
        raise TypeError(f"A {type(obj).__name__} is not a device array. Use cuda.to_device.")
    return DeviceNDArray(window)


def from_cuda_array_interface(
    desc: dict[str, Any], owner: Any = None, sync: bool = True
) -> DeviceNDArray:
    return as_cuda_array(SimpleNamespace(__cuda_array_interface__=desc))


def auto_device(obj: Any, stream: Any = 0, copy: bool = True, **_: Any) -> tuple[Any, bool]:
    """A device array for anything, and whether it is new."""
    return (
        (as_cuda_array(obj), False) if is_cuda_array(obj) else (to_device(obj, stream, copy), True)
    )
