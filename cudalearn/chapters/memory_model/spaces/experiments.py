from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn import backend
from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import memory_model as chapter
from cudalearn.chapters.memory_model.experiment_parts import (
    MEDIUM_TABLE,
    SMALL_TABLE,
    launch_over,
    random_indices,
)

_ROUNDS = 16


def _locality(size: int) -> Iterator[Trial]:
    a = sample(size)
    table, out = cuda.to_device(a), cuda.device_array_like(a)
    orders = {
        "in order": np.arange(size, dtype=np.int32),
        "at random in 16 KiB": random_indices(SMALL_TABLE, size),
        "at random in 4 MiB": random_indices(MEDIUM_TABLE, size),
        "at random in the whole table": random_indices(size, size),
    }
    for label, indices in orders.items():
        run = launch_over(chapter.look_up, size, table, cuda.to_device(indices), out)
        yield Trial(label, run, matches(out, a[indices]))


def _resources(kernel: Any) -> str:
    if backend.name() != "gpu":
        return ""
    (registers,) = kernel.get_regs_per_thread().values()
    (local,) = kernel.get_local_mem_per_thread().values()
    return f": {registers} registers, {local} local bytes"


def _spills(size: int) -> Iterator[Trial]:
    a, ring = sample(size), np.arange(chapter.RING, dtype=np.float64)
    for k in list(range(chapter.RING)) * _ROUNDS:
        ring[k] = (ring[k] + ring[(k + 1) % chapter.RING]) / 2
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    constant, variable = chapter.ring_constant_index.py_func, chapter.ring_variable_index.py_func
    kernels = {
        "constant index": (cuda.jit(constant), ()),
        "max_registers=32": (cuda.jit(max_registers=32)(constant), ()),
        "variable index": (cuda.jit(variable), (1,)),
    }
    for label, (kernel, step) in kernels.items():
        run = launch_over(kernel, size, source, _ROUNDS, *step, out)
        run()  # compiles it
        yield Trial(label + _resources(kernel), run, matches(out, a * ring[-1], 1e-4))


EXPERIMENTS = [
    Experiment("locality", "2²⁶ look-ups in a table of 256 MiB", _locality, 2**26, 300),
    Experiment("spills", "A ring of 64 floats in each of 2²² threads", _spills, 2**22, 40),
]
