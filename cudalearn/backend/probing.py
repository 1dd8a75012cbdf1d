"""Finds out whether this machine can run kernels on a GPU, and what is missing if not."""

import importlib
from importlib import metadata
from typing import Any

from cudalearn.backend import driver, first_launch
from cudalearn.backend.driver import Version

_OLDEST_GPU_OF_CUDA_12, _OLDEST_GPU_OF_CUDA_13 = (5, 0), (7, 5)
# CUDA 12's packages have other names, so installing them leaves these, which are then preferred.
_CUDA_13_PACKAGES = (
    "nvidia-nvvm nvidia-cuda-nvrtc nvidia-nvjitlink nvidia-cuda-runtime nvidia-cuda-cccl".split()
)


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def driver_version() -> Version | None:
    return driver.version()


def device_name(device: Any) -> str:
    # Older releases of numba-cuda give bytes.
    return str(device.name.decode() if isinstance(device.name, bytes) else device.name)


def numpy_obstacle() -> str | None:
    numpy = importlib.import_module("numpy").__version__
    if tuple(map(int, numpy.split(".")[:2])) < (2, 5):
        return None
    return (
        f'numba-cuda cannot compile with NumPy {numpy}. Run `pip install "numpy<2.5"`, and restart '
        "Python."
    )


def _dotted(version: Version) -> str:
    return "{}.{}".format(*version)


def _against_cuda_13(supported: Version, capability: Version) -> str | None:
    if capability < _OLDEST_GPU_OF_CUDA_13:
        return (
            f"it needs compute capability {_dotted(_OLDEST_GPU_OF_CUDA_13)} and this GPU has "
            f"{_dotted(capability)}"
        )
    return f"the NVIDIA driver supports CUDA {_dotted(supported)}" if supported < (13, 0) else None


def _how_to_install(extra: str, unwanted: list[str]) -> str:
    # Without --exact, uv leaves the other extra's packages installed.
    uv = f"`uv run {'--exact ' * bool(unwanted)}--extra {extra} ...`"
    removal = f"`pip uninstall -y {' '.join(unwanted)}` and then " * bool(unwanted)
    return f'In the cudalearn folder, use {uv} or {removal}`pip install ".[{extra}]"`.'


def _software_obstacle(supported: Version, capability: Version) -> str | None:
    objection = _against_cuda_13(supported, capability)
    unwanted = list(filter(installed_version, _CUDA_13_PACKAGES)) if objection else []
    install = _how_to_install("cu12" if objection else "cu13", unwanted)
    if installed_version("numba-cuda") is None:
        return f"numba-cuda is not installed. {install}"
    if too_new := numpy_obstacle():
        return too_new
    if (failure := first_launch.failure()) is None:
        return None
    if unwanted:
        return f"CUDA 13 is installed, but {objection}. {install}"
    return (
        f"a first kernel failed on the GPU ({failure}). See whether `nvidia-smi` shows the GPU "
        f"free. If it does, CUDA's compiler may be missing or of another version. {install}"
    )


def obstacle() -> str | None:
    """What stands in the way of using a GPU, and how to remove it."""
    if (supported := driver_version()) is None:
        return "no NVIDIA driver was found. A GPU needs one, on Linux or Windows."
    if supported < (12, 0):
        return (
            f"the NVIDIA driver supports CUDA {_dotted(supported)}. Update it to CUDA 12 or later."
        )
    try:
        capability = driver.capability()
    except driver.DriverError as error:
        return f"the GPU cannot be opened ({error}). See whether `nvidia-smi` lists it."
    if capability < _OLDEST_GPU_OF_CUDA_12:
        return (
            f"this GPU has compute capability {_dotted(capability)}, and numba-cuda needs "
            f"{_dotted(_OLDEST_GPU_OF_CUDA_12)} or later."
        )
    return _software_obstacle(supported, capability)
