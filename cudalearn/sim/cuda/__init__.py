"""The simulator's `numba.cuda`."""

import atexit
import importlib
from types import SimpleNamespace
from typing import Any

import numba

from cudalearn.sim import symbols as _symbols
from cudalearn.sim.findings import KernelError as _KernelError
from cudalearn.sim.host import device as _device
from cudalearn.sim.host.arrays import DeviceNDArray as _DeviceNDArray
from cudalearn.sim.host.device import (
    current_context,
    detect,
    get_current_device,
    is_available,
    list_devices,
    select_device,
)
from cudalearn.sim.host.kernels import jit
from cudalearn.sim.host.launching import In, InOut, Out
from cudalearn.sim.host.memory_api import (
    as_cuda_array,
    device_array,
    device_array_like,
    is_cuda_array,
    managed_array,
    mapped,
    mapped_array,
    mapped_array_like,
    pinned,
    pinned_array,
    pinned_array_like,
    to_device,
)
from cudalearn.sim.host.streams import Event as _Event
from cudalearn.sim.host.streams import Stream as _Stream
from cudalearn.sim.runtime import session as _session

__all__ = [
    "In",
    "InOut",
    "Out",
    "as_cuda_array",
    "close",
    "current_context",
    "default_stream",
    "defer_cleanup",
    "detect",
    "device_array",
    "device_array_like",
    "event",
    "event_elapsed_time",
    "get_current_device",
    "gpus",
    "is_available",
    "is_cuda_array",
    "jit",
    "legacy_default_stream",
    "list_devices",
    "managed_array",
    "mapped",
    "mapped_array",
    "mapped_array_like",
    "per_thread_default_stream",
    "pinned",
    "pinned_array",
    "pinned_array_like",
    "profiling",
    "select_device",
    "stream",
    "synchronize",
    "to_device",
]

globals().update(_symbols.NAMES)
gpus = list_devices()
devicearray = SimpleNamespace(DeviceNDArray=_DeviceNDArray, is_cuda_ndarray=is_cuda_array)
cudadrv = SimpleNamespace(
    devicearray=devicearray, driver=SimpleNamespace(CudaAPIError=_KernelError)
)
defer_cleanup = profiling = _device.without_effect
event_elapsed_time = _Event.elapsed_time
_PER_THREAD_STREAM = _Stream()
_NEEDS_A_GPU = {
    *"vectorize guvectorize declare_device compile compile_ptx compile_for_current_device".split(),
    *"compile_ptx_for_current_device driver runtime nvvm external_stream bf16 fp8".split(),
    *"from_cuda_array_interface open_ipc_array set_memory_manager CUSource PTXSource".split(),
}


def synchronize() -> None:
    _session.current().synchronize()


close = profile_start = profile_stop = synchronize
is_float16_supported = is_supported_version = is_available


class CudaSupportError(ImportError):
    """What numba-cuda raises when there is no GPU. The simulator never does."""


def require_context(function: Any) -> Any:
    return function


def stream() -> _Stream:
    return _Stream()


def default_stream() -> _Stream:
    return _Stream(is_default=True)


legacy_default_stream = default_stream


def per_thread_default_stream() -> _Stream:
    return _PER_THREAD_STREAM


def event(timing: bool = True) -> _Event:
    return _Event(timing)


def __getattr__(name: str) -> Any:
    if name == "random":
        return importlib.import_module("cudalearn.sim.cuda.random")
    if name in ("reduce", "Reduce"):
        return importlib.import_module("cudalearn.sim.cuda.reduction").Reduce
    if isinstance(number_type := getattr(numba.types, name, None), numba.types.Type):
        return number_type
    if name in _NEEDS_A_GPU:
        raise _symbols.NotSimulatedError(f"cuda.{name} is not simulated. It needs a real GPU.")
    raise AttributeError(f"module 'cuda' has no attribute {name!r}")


atexit.register(_session.current().flush_output)
