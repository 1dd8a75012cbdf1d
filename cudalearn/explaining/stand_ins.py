"""Copies of a learner's arrays that keep their offsets and their overlaps."""

import copy
import importlib
from typing import Any

import numpy as np

from cudalearn import backend
from cudalearn.sim import cuda, front_door
from cudalearn.sim.allocation import Allocation, Kind, Window
from cudalearn.sim.front_door import DeviceNDArray, Session, is_foreign

_REAL_KINDS: dict[str, Kind] = {"MappedNDArray": "mapped", "ManagedNDArray": "managed"}


def host_kind(array: np.ndarray) -> Kind | None:
    """Whether a host array is pinned, mapped or managed, on either back end."""
    if window := front_door.window_of(array):
        return window.allocation.kind
    if type(array).__name__ in _REAL_KINDS:
        return _REAL_KINDS[type(array).__name__]
    if backend.name() == "gpu":
        driver = importlib.import_module("cuda.bindings.driver")
        status, _ = driver.cuMemHostGetFlags(array.ctypes.data)
        return "pinned" if status == driver.CUresult.CUDA_SUCCESS else None
    return None


def _root(array: np.ndarray) -> np.ndarray:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return np.asarray(array)


class StandIns:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._roots: dict[int, tuple[np.ndarray, Allocation]] = {}
        self._copied: dict[int, Any] = {}

    def of_all(self, values: tuple[Any, ...]) -> Any:
        leaves = front_door.leaves(values)
        self._session.foreign.adopt(
            v for v in leaves if is_foreign(v) and not isinstance(v, np.ndarray)
        )
        return front_door.mapped_over(self.of, values)

    def of(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._host(value)
        if isinstance(value, np.void):
            return value.copy()
        if isinstance(value, DeviceNDArray):
            return DeviceNDArray(self._session.own(value.window), value.stream)
        if front_door.can_be_borrowed(value):
            return copy.deepcopy(value, self._copied)
        if is_foreign(value):
            return DeviceNDArray(self._session.foreign.window(value), getattr(value, "stream", 0))
        if hint := front_door.hint_of(value):
            return getattr(cuda, hint)(self.of(value.value))
        return value

    def _host(self, array: np.ndarray) -> np.ndarray:
        root, kind, plain = _root(array), host_kind(array), np.asarray(array)
        if root.dtype.hasobject or not (root.flags.forc and plain.size):
            return plain.copy()
        if root.ctypes.data not in self._roots:
            if kind and backend.name() == "gpu":
                importlib.import_module("numba.cuda.api").synchronize()
            data = root.ravel("K").view(np.uint8).copy()
            self._roots[root.ctypes.data] = (
                root,
                Allocation(data, None, kind or "device", self._session),
            )
        offset = plain.ctypes.data - root.ctypes.data
        window = Window(
            self._roots[root.ctypes.data][1], offset, plain.shape, plain.strides, plain.dtype
        )
        twin = front_door.HostArray.of(window) if kind else window.array
        twin.flags.writeable = plain.flags.writeable
        return twin
