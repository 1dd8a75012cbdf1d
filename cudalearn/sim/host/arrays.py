"""Device arrays, as the host sees them."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Kind, Window, allocate, contiguous_strides, extent
from cudalearn.sim.host import copies, host_arrays
from cudalearn.sim.host.absent import lacking
from cudalearn.sim.runtime.foreign import interface_of, is_foreign
from cudalearn.sim.runtime.session import current


def new_window(
    shape: Any, dtype: Any, strides: Any = None, order: str = "C", kind: Kind = "device"
) -> Window:
    dtype = np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError(f"A device array holds numbers, text or records, not {dtype}.")
    try:
        shape = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    except TypeError:
        raise TypeError(f"A shape is made of integers, not {shape!r}. Divide with //.") from None
    if min(shape, default=0) < 0:
        raise ValueError(f"A shape cannot be negative: {shape}.")
    if order not in ("C", "F"):
        raise ValueError(f"order is 'C' or 'F', not {order!r}.")
    if not strides:
        axes = slice(None, None, 1 if order == "C" else -1)
        strides = contiguous_strides(shape[axes], dtype.itemsize)[axes]
    strides = tuple(strides) if np.iterable(strides) else (strides,)
    size = extent(shape, strides, dtype.itemsize)[1]
    return Window(
        allocate(size, current(), written=kind == "pinned", kind=kind), 0, shape, strides, dtype
    )


def order_of(array: Any) -> str:
    return "F" if array.flags["F_CONTIGUOUS"] and not array.flags["C_CONTIGUOUS"] else "C"


def require_contiguous(array: np.ndarray) -> None:
    core = array[tuple(slice(1 if stride == 0 else None) for stride in array.strides) or ...]
    if not (core.flags.c_contiguous or core.flags.f_contiguous):
        raise ValueError(
            "A non-contiguous array, such as a column or a[::2], cannot be copied in one piece. "
            "Use np.ascontiguousarray(a) first."
        )


def _require_compatible(target: np.ndarray, source: np.ndarray) -> None:
    if target.dtype != source.dtype:
        raise TypeError(f"incompatible dtype: {target.dtype} vs. {source.dtype}")
    if target.squeeze().shape != source.squeeze().shape:
        raise ValueError(f"incompatible shape: {target.shape} vs. {source.shape}")


def device_window(value: Any) -> Window | None:
    """The memory behind anything that a kernel can use without a copy."""
    if isinstance(value, DeviceNDArray):
        return value.window
    if is_foreign(value):
        return current().foreign.window(value)
    window = host_arrays.window_of(value) if isinstance(value, host_arrays.HostArray) else None
    return window if window and window.allocation.kind != "pinned" else None


@lacking("as_cuda_arg device_ctypes_pointer gpu_data get_ipc_handle")
class DeviceNDArray:
    """An array in the simulated GPU's memory. Slices share it; everything else copies."""

    def __init__(self, window: Window, stream: Any = 0) -> None:
        self._window, self.stream = window, stream
        self.shape, self.strides, self.dtype = window.shape, window.strides, window.dtype
        self.ndim, self.size = len(window.shape), prod(window.shape)
        self.nbytes = self.size * self.dtype.itemsize
        self.alloc_size = extent(self.shape, self.strides, self.dtype.itemsize)[1]

    @classmethod
    def like(cls, host: np.ndarray | np.void, stream: Any = 0) -> "DeviceNDArray":
        array = np.asarray(host)
        require_contiguous(array)
        window = new_window(
            array.shape, array.dtype, array.strides if 0 in array.strides else None, order_of(array)
        )
        return cls(replace(window, is_record=isinstance(host, np.void)), stream)

    @property
    def window(self) -> Window:
        return self._window

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return interface_of(self._window)

    @property
    def flags(self) -> dict[str, bool]:
        flags = self._window.array.flags
        return {"C_CONTIGUOUS": flags.c_contiguous, "F_CONTIGUOUS": flags.f_contiguous}

    def is_c_contiguous(self) -> bool:
        return self.flags["C_CONTIGUOUS"]

    def is_f_contiguous(self) -> bool:
        return self.flags["F_CONTIGUOUS"]

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceNDArray of {self.dtype}, shape {self.shape}: see it with .copy_to_host()>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.copy_to_host(), dtype)

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        target = self._window.array
        require_contiguous(target)
        if source := device_window(ary):
            require_contiguous(source.array)
            _require_compatible(target, source.array)
            copies.within_device(self._window, source, stream or self.stream)
        else:
            host = np.asarray(ary)
            _require_compatible(target, host)
            copies.to_device(self._window, host.reshape(self.shape), stream or self.stream)

    def copy_to_host(self, ary: np.ndarray | None = None, stream: Any = 0) -> np.ndarray:
        if min(self.strides, default=0) < 0:
            raise NotImplementedError("A reversed device array cannot be copied. Reverse the copy.")
        source = self._window.array
        if ary is None:
            ary = np.empty_like(source)
        else:
            _require_compatible(source, ary)
            if self.size and source.squeeze().strides != np.asarray(ary).squeeze().strides:
                raise ValueError(f"incompatible strides: {source.strides} vs. {ary.strides}")
        copies.to_host(ary, self._window, stream or self.stream)
        return ary

    def _view(self, view: np.ndarray, stream: Any = 0) -> "DeviceNDArray":
        if view.size and not np.may_share_memory(view, self._window.allocation.data):
            raise NotImplementedError(
                "This would copy a device array. Use integers and slices only."
            )
        return DeviceNDArray(Window.onto(self._window.allocation, view), stream or self.stream)

    def _part(self, key: Any, stream: Any) -> "DeviceNDArray":
        parts = key if isinstance(key, tuple) else (key,)
        whole = isinstance(key, str) or any(part is Ellipsis for part in parts)
        return self._view(self._window.array[key if whole else (*parts, ...)], stream)

    def getitem(self, item: Any, stream: Any = 0) -> Any:
        part = self._part(item, stream)
        if part.ndim:
            return part
        if part.dtype.names:
            return DeviceNDArray(replace(part.window, is_record=True), part.stream)
        return part.copy_to_host()[()]

    def setitem(self, key: Any, value: Any, stream: Any = 0) -> None:
        part = self._part(key, stream)
        if source := device_window(value):
            stretched = Window.onto(source.allocation, np.broadcast_to(source.array, part.shape))
            copies.within_device(part.window, stretched, part.stream)
            if not part.stream:
                current().synchronize()
        else:
            copies.to_device(part.window, np.broadcast_to(value, part.shape), part.stream)

    __getitem__, __setitem__ = getitem, setitem

    def reshape(self, *shape: Any, order: Any = "C") -> "DeviceNDArray":
        return self._view(self._window.array.reshape(*shape, order=order))

    def ravel(self, order: Any = "C", stream: Any = 0) -> "DeviceNDArray":
        return self._view(self._window.array.ravel(order), stream)

    def squeeze(self, axis: Any = None, stream: Any = 0) -> "DeviceNDArray":
        return self._view(self._window.array.squeeze(axis), stream)

    def view(self, dtype: Any) -> "DeviceNDArray":
        return self._view(self._window.array.view(dtype))

    def bind(self, stream: Any = 0) -> "DeviceNDArray":
        return DeviceNDArray(self._window, stream)

    def split(self, section: int, stream: Any = 0) -> Iterator["DeviceNDArray"]:
        return (self._part(slice(k, k + section), stream) for k in range(0, self.size, section))

    def transpose(self, axes: Any = None) -> "DeviceNDArray":
        """A transposed copy, as numba-cuda makes; not a view."""
        if axes and tuple(axes) == tuple(range(self.ndim)):
            return self
        if self.ndim != 2:
            raise NotImplementedError("Only a 2-D device array can be transposed.")
        result = DeviceNDArray(new_window(self.shape[::-1], self.dtype), self.stream)
        result[:] = self._view(self._window.array.T)
        return result

    T = property(transpose)
