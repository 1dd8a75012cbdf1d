"""Makes a host function that was written for the real `numba.cuda` run on the simulator."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np

from cudalearn import backend
from cudalearn.backend.patching import replaced
from cudalearn.backend.real_compiler import global_names
from cudalearn.explaining.stand_ins import StandIns, host_kind
from cudalearn.sim import cuda as simulated
from cudalearn.sim.cuda import vectorizers
from cudalearn.sim.front_door import DeviceNDArray, Event, Kernel, Stream, is_foreign

# Real kernels are simulated as they are, so the real `jit` can stay.
_HOST_API = [name for name in simulated.__all__ if name != "jit"]
_METHODS = (
    ("dispatcher", "CUDADispatcher", Kernel, "__getitem__ configure forall"),
    ("cudadrv.driver", "Stream", Stream, "synchronize add_callback"),
    ("cudadrv.driver", "Event", Event, "record synchronize query wait elapsed_time"),
)


def _patch_real_cuda(patches: ExitStack) -> dict[int, Any]:
    """Returns the simulator's function for each real one, by the real one's id."""
    real = sys.modules.get("numba.cuda")
    if getattr(real, "implementation", "") != "NVIDIA":
        return {}
    backend.name()  # its first launch must reach the GPU, and stay out of the report
    counterparts = {id(getattr(real, name)): getattr(simulated, name) for name in _HOST_API}
    for name in _HOST_API:
        patches.enter_context(replaced(real, name, getattr(simulated, name)))
    for module, name, ours, methods in _METHODS:
        theirs = getattr(importlib.import_module(f"numba.cuda.{module}"), name)
        for method in methods.split():
            patches.enter_context(replaced(theirs, method, getattr(ours, method)))
    return counterparts


@contextmanager
def to_simulator(function: Callable[..., Any], copies: StandIns) -> Iterator[None]:
    """Also swaps the GPU's arrays among the function's own globals and closure for copies."""
    with ExitStack() as patches:
        counterparts = _patch_real_cuda(patches)

        def replacement(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return copies.of(value) if host_kind(value) else value
            if isinstance(value, DeviceNDArray) or is_foreign(value):
                return copies.of(value)
            if vectorizers.is_ufunc(value):
                return vectorizers.simulated(value)
            return counterparts.get(id(value), value)

        namespace = function.__globals__
        for name in global_names(function.__code__) & namespace.keys():
            if (new := replacement(namespace[name])) is not namespace[name]:
                patches.callback(namespace.__setitem__, name, namespace[name])
                namespace[name] = new
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the variable has no value yet
                if (new := replacement(cell.cell_contents)) is not cell.cell_contents:
                    patches.callback(setattr, cell, "cell_contents", cell.cell_contents)
                    cell.cell_contents = new
        yield
