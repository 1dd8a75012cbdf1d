"""Compiles CUDA C with NVRTC and launches it, by the calls of programs/with_cuda_core.py."""

from collections.abc import Callable
from typing import Any

from cudalearn import backend
from cudalearn.chapters.execution_model.whole_grid.nested import _cuda_core

Shape = int | tuple[int, ...]


def cubin_of(source: str, name: str, compute_capability: tuple[int, int]) -> Any:
    """Needs no GPU. If the source is refused, the error holds the compiler's message."""
    core, arch = _cuda_core(), "sm_{}{}".format(*compute_capability)
    options = core.ProgramOptions(name=f"{name}.cu", arch=arch)
    return core.Program(source, "c++", options).compile("cubin")


def _as_passed(argument: Any) -> Any:
    if hasattr(argument, "__cuda_array_interface__"):
        return argument.__cuda_array_interface__["data"][0]
    if getattr(argument, "ndim", 0):
        raise TypeError("A CUDA C kernel cannot reach an array on the host. Use cuda.to_device.")
    return argument


def c_kernel(source: str, name: str) -> Callable[..., None]:
    """Compiles an `extern "C"` kernel, and returns `launch(grid, block, *arguments)`.

    A launch goes into the default stream, and does not wait. A device array is passed as its
    address, and a number as it is: nothing checks them against the kernel's parameters.
    """
    if backend.name() != "gpu":
        raise NotImplementedError("The simulator cannot run CUDA C. That needs an NVIDIA GPU.")
    core = _cuda_core()
    device = core.Device()
    device.set_current()
    kernel = cubin_of(source, name, device.compute_capability).get_kernel(name)

    def launch(grid: Shape, block: Shape, *arguments: Any) -> None:
        config = core.LaunchConfig(grid=grid, block=block)
        core.launch(device.default_stream, config, kernel, *map(_as_passed, arguments))

    return launch
