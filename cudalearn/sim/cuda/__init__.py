"""The simulator's `numba.cuda`."""

import atexit
import pkgutil
from types import ModuleType
from typing import Any

import numba

from cudalearn.sim import symbols as _symbols
from cudalearn.sim.host import absent as _absent
from cudalearn.sim.host import device as _device
from cudalearn.sim.host.arrays import DeviceNDArray as _DeviceNDArray
from cudalearn.sim.host.configuration import CudaAPIError as _CudaAPIError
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
from cudalearn.sim.host.launching import wrap_arg as _wrap_arg
from cudalearn.sim.host.memory_api import (
    as_cuda_array,
    device_array,
    device_array_like,
    from_cuda_array_interface,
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
from cudalearn.sim.host.memory_api import auto_device as _auto_device
from cudalearn.sim.host.streams import Event as _Event
from cudalearn.sim.host.streams import Stream as _Stream
from cudalearn.sim.python import BFLOAT16 as _BFLOAT16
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
    "from_cuda_array_interface",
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
config, implementation, HAS_NUMBA = numba.config, "cudalearn", True
types = ModuleType("cuda.types")
vars(types).update({k: v for k, v in vars(numba.types).items() if k[0] != "_"}, bfloat16=_BFLOAT16)
devicearray = _absent.mostly_absent(
    "cuda.devicearray",
    DeviceNDArray=_DeviceNDArray,
    is_cuda_ndarray=is_cuda_array,
    auto_device=_auto_device,
    from_array_like=device_array_like,
)
_driver = _absent.mostly_absent(
    "cuda.driver", CudaAPIError=_CudaAPIError, Stream=_Stream, Event=_Event
)
cudadrv = _absent.mostly_absent("cuda.cudadrv", devicearray=devicearray, driver=_driver)
args = _absent.mostly_absent("cuda.args", In=In, Out=Out, InOut=InOut, wrap_arg=_wrap_arg)
defer_cleanup = profiling = _device.without_effect
event_elapsed_time = _Event.elapsed_time
MemoryInfo = _device.MemoryInfo
_PER_THREAD_STREAM = _Stream()
_IN_SUBMODULES = {"reduce": "reduction:Reduce", "Reduce": "reduction:Reduce", "random": "random"}
_IN_SUBMODULES |= {name: f"vectorizers:{name}" for name in ("vectorize", "guvectorize")}
_ABSENT = _absent.absent(
    "cuda",
    "Archive BaseCUDAMemoryManager CUSource Cubin Dim3 Fatbin GetIpcHandleMixin GridGroup "
    "HostOnlyCUDAMemoryManager IpcHandle KernelRuntimeError LTOIR LinkableCode MappedMemory "
    "MemoryPointer Object PTXSource PinnedMemory compile compile_all compile_for_current_device "
    "compile_ptx compile_ptx_for_current_device declare_device dim3 external_stream fp8 grid_group "
    "driver nvvm open_ipc_array prepare_shape_strides_dtype runtime set_memory_manager",
)
vars(_symbols.NAMES["fp16"]).update(_absent.absent("cuda.fp16", "atomicAdd"))


def synchronize() -> None:
    _session.current().synchronize()


close = profile_start = profile_stop = synchronize
is_float16_supported = is_bfloat16_supported = is_supported_version = is_available


def is_fp8_supported() -> bool:
    return False


def cuda_error() -> None:
    """Why no GPU can be used: the simulator always can."""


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
    if name in _IN_SUBMODULES:
        return pkgutil.resolve_name(f"{__name__}.{_IN_SUBMODULES[name]}")
    if name in _ABSENT:
        # A script may import what it never uses.
        if _absent.is_being_imported():
            return _ABSENT[name]
        raise _absent.missing(f"cuda.{name}")
    if name in numba.types.__all__ or isinstance(vars(types).get(name), numba.types.Type):
        return getattr(types, name)
    raise AttributeError(f"module 'cuda' has no attribute {name!r}")


atexit.register(_session.current().flush_output)
