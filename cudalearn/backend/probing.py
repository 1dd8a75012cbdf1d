"""Finds out whether this machine can run kernels on a GPU, and what is missing if not."""

import ctypes
import importlib
import sys
from functools import cache
from importlib import metadata
from typing import Any


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@cache
def driver_version() -> tuple[int, int] | None:
    """The newest CUDA that the NVIDIA driver supports, or None if there is no driver."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000, version.value % 1000 // 10


def device_name(device: Any) -> str:
    # Older releases of numba-cuda give bytes.
    return str(device.name.decode() if isinstance(device.name, bytes) else device.name)


def obstacle() -> str | None:
    """What stands in the way of using a GPU, and how to remove it."""
    if (driver := driver_version()) is None:
        return "no NVIDIA driver was found. A GPU needs one, on Linux or Windows."
    if driver < (12, 0):
        return (
            f"the NVIDIA driver supports CUDA {driver[0]}.{driver[1]}. Update it to CUDA 12 or "
            "later."
        )
    extra = "cu13" if driver >= (13, 0) else "cu12"
    install = (
        f'In the cudalearn folder, use `uv run --extra {extra} ...` or `pip install ".[{extra}]"`.'
    )
    if installed_version("numba-cuda") is None:
        return f"numba-cuda is not installed. {install}"
    numpy = importlib.import_module("numpy").__version__
    if tuple(map(int, numpy.split(".")[:2])) >= (2, 5):
        return f'numba-cuda cannot compile with NumPy {numpy}. Run `pip install "numpy<2.5"`.'
    try:
        cuda = importlib.import_module("numba.cuda")
        cuda.get_current_device()
    except Exception as error:  # the driver and its bindings fail in many ways
        reason = " ".join(str(error).split())
        return f"the GPU cannot be opened ({reason}). See whether `nvidia-smi` lists it."
    return None if cuda.is_available() else f"CUDA's compiler library (NVVM) is missing. {install}"
