"""Lesson 3.6: a kernel that launches kernels. Numba has none, so this one is CUDA C."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

NESTED_HELLO = r"""
extern "C" __global__ void nested_hello(int depth)
{
    printf("depth %d: hello from thread %d of %d\n", depth, threadIdx.x, blockDim.x);
    __syncthreads();  // the whole block has printed
    if (threadIdx.x == 0 && blockDim.x > 1)
        nested_hello<<<1, blockDim.x / 2>>>(depth + 1);
}
"""


def _cuda_core() -> Any:
    core = importlib.import_module("cuda.core")
    # Early releases keep everything one level down.
    return core if hasattr(core, "Program") else importlib.import_module("cuda.core.experimental")


def _device_runtime() -> Path:
    """The library, from pip's NVIDIA packages, a conda environment or a toolkit."""
    # Early releases of NVIDIA's finder lack this function. Numba has a search of its own.
    with suppress(AttributeError, ImportError, RuntimeError):
        return Path(importlib.import_module("cuda.pathfinder").find_static_lib("cudadevrt"))
    libraries = importlib.import_module("numba.cuda.cudadrv.libs")
    if (path := Path(libraries.get_cudalib("cudadevrt", static=True))).is_file():
        return path
    raise FileNotFoundError(
        "CUDA's device runtime, cudadevrt, was not found. Install cudalearn's cu12 or cu13 extra, "
        "or set CUDA_HOME to a CUDA toolkit."
    )


def build_nested(source: str, compute_capability: tuple[int, int]) -> Any:
    """Compiles CUDA C as relocatable code, and links it with the device runtime."""
    core, arch = _cuda_core(), "sm_{}{}".format(*compute_capability)
    options = core.ProgramOptions(arch=arch, relocatable_device_code=True)
    code = core.Program(source, "c++", options).compile("cubin")
    runtime = core.ObjectCode.from_library(_device_runtime().read_bytes())
    return core.Linker(code, runtime, options=core.LinkerOptions(arch=arch)).link("cubin")


def launch_nested_hello(threads: int) -> None:
    """The host launches one block, once. Needs a GPU."""
    core = _cuda_core()
    device = core.Device()
    device.set_current()
    kernel = build_nested(NESTED_HELLO, device.compute_capability).get_kernel("nested_hello")
    config = core.LaunchConfig(grid=1, block=threads)
    core.launch(device.default_stream, config, kernel, np.int32(0))
    device.sync()
