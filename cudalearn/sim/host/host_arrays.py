"""Host memory that the GPU can reach: pinned, mapped and managed arrays."""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Allocation, Window
from cudalearn.sim.checks.stream_races import StreamWatch
from cudalearn.sim.host import numpy_hooks
from cudalearn.sim.ir.program import AccessKind
from cudalearn.sim.python.wording import WORDING
from cudalearn.sim.runtime.session import current, host_site

REGISTERED: "weakref.WeakSet[Allocation]" = weakref.WeakSet()
_READERS = {
    getattr(np, name)
    for name in (
        "allclose append argsort array_equal array_equiv bincount concatenate convolve copy "
        "count_nonzero dot einsum histogram hstack inner interp isclose median outer pad "
        "percentile quantile roll save savetxt savez searchsorted sort stack tensordot tile unique "
        "vdot vstack where"
    ).split()
}
_READING_METHODS = (
    "__repr__ __str__ argmax argmin argsort astype copy dot flatten nonzero repeat tobytes tofile "
    "tolist"
)


def window_of(array: np.ndarray) -> Window | None:
    """Where a host array lies in pinned, mapped or managed memory, if it does."""
    address = array.ctypes.data
    for allocation in list(REGISTERED):
        if 0 <= address - allocation.data.ctypes.data < allocation.data.size:
            return Window.onto(allocation, array)
    return None


def register(allocation: Allocation) -> None:
    REGISTERED.add(allocation)
    numpy_hooks.install_while_alive(allocation, _converted)


def _converted(source: np.ndarray, result: np.ndarray, may_be_subclass: bool) -> np.ndarray:
    """A copy is a read. A view is not, but what is done with it has to be checked too."""
    if (window := window_of(source)) is None:
        return result
    if not np.may_share_memory(result, window.allocation.data):
        HostArray.of(window)._touch("load")
    elif may_be_subclass and result is not source:
        return HostArray.of(Window.onto(window.allocation, result))
    return result


def _arrays_in(values: Any) -> Iterator["HostArray"]:
    if isinstance(values, HostArray):
        yield values
    elif isinstance(values, list | tuple):
        for value in values:
            yield from _arrays_in(value)


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, HostArray) else value


class HostArray(np.ndarray):
    """A NumPy array that checks the host's accesses against streams it has not waited for."""

    allocation: Allocation | None = None

    @classmethod
    def of(cls, window: Window) -> "HostArray":
        register(window.allocation)
        array = window.array.view(cls)
        array.allocation = window.allocation
        return array

    def __array_finalize__(self, source: Any) -> None:
        allocation = getattr(source, "allocation", None)
        if allocation is not None and np.may_share_memory(_plain(self), allocation.data):
            self.allocation = allocation

    def _touch(self, kind: AccessKind, key: Any = Ellipsis) -> None:
        if self.allocation is None:
            return
        unwritten = (
            self.allocation.unwritten if kind == "store" and self.dtype.kind in "biu" else None
        )
        if unwritten is not None:
            # An integer may happen to equal the leftovers that it replaces.
            marks = replace(Window.onto(self.allocation, self), dtype=np.dtype(f"u{self.itemsize}"))
            marks.over(unwritten)[key] = 0
        if not self.allocation.footprints:
            return
        parts = key if isinstance(key, tuple) else (key,)
        whole = isinstance(key, str) or any(part is Ellipsis for part in parts)
        view = _plain(self)[key if whole else (*parts, ...)]
        # Which elements an index array picks is not followed.
        if np.may_share_memory(view, self.allocation.data):
            watch = StreamWatch(self.allocation, {}, None, "the host", WORDING)
            window = Window.onto(self.allocation, view)
            if finding := watch.track_window(window, kind, host_site(), WORDING.with_host):
                current().report([finding])

    def __getitem__(self, key: Any) -> Any:
        result = super().__getitem__(key)
        if not isinstance(result, np.ndarray | np.void):
            self._touch("load", key)
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        self._touch("store", key)
        for source in _arrays_in(value):
            source._touch("load")
        super().__setitem__(key, value)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **keywords: Any) -> Any:
        outputs = keywords.get("out", ())
        for kind, arrays in (("load", inputs), ("store", outputs)):
            for array in _arrays_in(arrays):
                array._touch(kind)  # type: ignore[arg-type]
        if outputs:
            keywords["out"] = tuple(map(_plain, outputs))
        if "where" in keywords:
            keywords["where"] = _plain(keywords["where"])
        result = getattr(ufunc, method)(*map(_plain, inputs), **keywords)
        return outputs[0] if len(outputs) == 1 else result

    def __array_function__(self, function: Any, kinds: Any, arguments: Any, keywords: Any) -> Any:
        if function in _READERS:
            for array in _arrays_in(arguments):
                array._touch("load")
        return super().__array_function__(function, kinds, arguments, keywords)

    def _read(self) -> Any:
        self._touch("load")
        return _plain(self)

    def fill(self, value: Any) -> None:
        self[...] = value

    def copy_to_host(self, ary: np.ndarray | None = None, stream: Any = 0) -> np.ndarray:
        """Mapped and managed arrays are device arrays too."""
        current().synchronize(stream)
        result = np.empty_like(_plain(self)) if ary is None else ary
        result[...] = self
        return result

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        current().synchronize(stream)
        self[...] = np.asarray(ary)


def _reading(name: str) -> Callable[..., Any]:
    return lambda self, *given, **keywords: getattr(self._read(), name)(*given, **keywords)


for _name in _READING_METHODS.split():
    setattr(HostArray, _name, _reading(_name))
