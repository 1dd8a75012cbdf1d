"""Arrays of other libraries in the host's memory, such as PyTorch's, which kernels use in place."""

import ctypes
import sys
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from cudalearn.sim.allocation import Allocation, Window, allocate, merged_spans

_ALIGNMENT = 64
"""PyTorch's, so that a slice of a tensor falls on sectors as it would on a GPU."""
_ON_THE_CPU = (1, 3)
_borrowed: "weakref.WeakSet[Allocation]" = weakref.WeakSet()


def can_be_borrowed(value: Any) -> bool:
    has_dlpack = hasattr(type(value), "__dlpack_device__") and not isinstance(value, np.ndarray)
    return has_dlpack and value.__dlpack_device__()[0] in _ON_THE_CPU


def _as_array(value: Any) -> np.ndarray:
    torch = sys.modules.get("torch")
    is_tensor = torch and isinstance(value, torch.Tensor) and not value.requires_grad
    if torch and is_tensor and value.dtype == torch.bfloat16:
        return np.from_dlpack(value.view(torch.int16)).view([("bfloat16", np.uint16)])
    return np.from_dlpack(value)


def _holder(array: np.ndarray, owner: Any) -> Allocation | None:
    low, high = byte_bounds(array)
    spans = ((each, *byte_bounds(each.data)) for each in list(_borrowed) if each.owner is owner)
    return next((each for each, start, end in spans if start <= low and high <= end), None)


def _over(start: int, end: int, arrays: list[np.ndarray], owner: Any) -> Allocation:
    memory = (ctypes.c_uint8 * (end - start)).from_address(start)
    vars(memory)["kept_alive"] = arrays
    return Allocation(np.ctypeslib.as_array(memory), None, "device", owner)


def window_in_place(array: np.ndarray, owner: Any) -> Window:
    """It starts an allocation of its own, as a copy on the device would."""
    if array.dtype.hasobject:
        raise TypeError(f"A device array holds numbers, text or records, not {array.dtype}.")
    if not array.size:
        return Window.onto(allocate(0, owner, written=True), array)
    return Window.onto(_over(*byte_bounds(array), [array], owner), array)


def windows(values: Iterable[Any], owner: Any) -> list[Window]:
    """Arrays that overlap share an allocation, so that the checks see it."""
    arrays, made = list(map(_as_array, values)), []
    filled = [array for array in arrays if array.size]
    for low, high in merged_spans(map(byte_bounds, filled)):
        inside = [array for array in filled if low <= byte_bounds(array)[0] < high]
        holders = {_holder(array, owner) for array in inside}
        if len(holders) == 1 and None not in holders:
            continue
        _borrowed.difference_update(filter(None, holders))
        made.append(_over(low - low % _ALIGNMENT, high, inside, owner))
        _borrowed.add(made[-1])
    return [Window.onto(_holder(a, owner) or allocate(0, owner, written=True), a) for a in arrays]
