"""Asks NVIDIA's driver directly, which works before numba-cuda is installed."""

import ctypes
import sys
from functools import cache
from typing import Any

Version = tuple[int, int]

_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76  # of CUdevice_attribute, in cuda.h


class DriverError(RuntimeError):
    """Its text is the driver's own name for the error."""


@cache
def _library() -> Any:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None


def _call(function: str, *arguments: Any) -> None:
    if status := getattr(_library(), function)(*arguments):
        name = ctypes.c_char_p()
        _library().cuGetErrorName(status, ctypes.pointer(name))
        raise DriverError(name.value.decode() if name.value else f"error {status}")


def _integer(function: str, *arguments: int) -> int:
    result = ctypes.c_int()
    _call(function, ctypes.pointer(result), *arguments)
    return result.value


def version() -> Version | None:
    """The newest CUDA that the driver supports, or None if there is no driver."""
    if _library() is None:
        return None
    number = ctypes.c_int()
    _library().cuDriverGetVersion(ctypes.pointer(number))
    return number.value // 1000, number.value % 1000 // 10


def capability() -> Version:
    """The compute capability of the first GPU, which is the one that Numba opens."""
    _call("cuInit", 0)
    device = _integer("cuDeviceGet", 0)
    return (
        _integer("cuDeviceGetAttribute", _CAPABILITY_MAJOR, device),
        _integer("cuDeviceGetAttribute", _CAPABILITY_MINOR, device),
    )
