"""A kernel as it was compiled for one set of types, and what a program may ask about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cudalearn.sim import gpus
from cudalearn.sim.host import absent, registers
from cudalearn.sim.ir.program import Program
from cudalearn.sim.occupancy import Occupancy, calculate, resident_blocks

_USUAL_REGISTERS = 32
"""Taken where the real compiler is not installed. So few never limit occupancy."""


@dataclass(frozen=True)
class Overload:
    program: Program
    dispatcher: Any
    argument_types: tuple[Any, ...]

    @property
    def regs_per_thread(self) -> int:
        if count := registers.counted(self.program, self.dispatcher, self.argument_types):
            return count
        absent.refuse("Counting registers", "Install numba-cuda, which needs no GPU for this.")

    @property
    def shared_mem_per_block(self) -> int:
        return self.program.static_bytes("shared")

    @property
    def const_mem_size(self) -> int:
        return self.program.static_bytes("constant")

    @property
    def local_mem_per_thread(self) -> int:
        """As declared. The real compiler may keep a local array in registers."""
        return self.program.static_bytes("local")

    @property
    def max_threads_per_block(self) -> int:
        bounds = self.dispatcher.targetoptions.get("launch_bounds") or gpus.MAX_THREADS_PER_BLOCK
        sizes = range(int(np.ravel(bounds)[0]), 0, -gpus.WARP_SIZE)
        source = self.program, self.dispatcher, self.argument_types
        return next(size for size in sizes if not registers.too_many(*source, size))

    @property
    def cooperative(self) -> bool:
        return "grid barrier" in self.program.features

    def occupancy(self, threads: int, dynamic_bytes: int) -> Occupancy:
        count = registers.counted(self.program, self.dispatcher, self.argument_types)
        shared_bytes = self.shared_mem_per_block + dynamic_bytes
        return calculate(gpus.SIMULATED, threads, count or _USUAL_REGISTERS, shared_bytes)

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        shared_bytes = self.shared_mem_per_block + dynsmemsize
        return resident_blocks(gpus.SIMULATED, int(np.prod(blockdim)), shared_bytes)

    # The way by which programs reach the driver's function, to ask a context about it.
    @property
    def library(self) -> "Overload":
        return self

    _codelibrary = library

    def get_cufunc(self) -> "Overload":
        return self
