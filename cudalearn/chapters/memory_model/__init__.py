"""Chapter 4: memory spaces, host memory, coalescing, the transpose and managed memory."""

from cudalearn.chapters.memory_model.coalescing.kernels import (
    PARTICLE,
    add_wide,
    copy_neighbours,
    copy_plain,
    copy_unrolled,
    copy_wide,
    energy_aos,
    energy_soa,
    make_look_up,
    momentum_aos,
    momentum_soa,
    read_offset,
    read_strided,
    write_offset,
)
from cudalearn.chapters.memory_model.managed.kernels import prefetch
from cudalearn.chapters.memory_model.spaces.kernels import (
    RING,
    WEIGHTS,
    every_space,
    look_up,
    ring_constant_index,
    ring_variable_index,
)
from cudalearn.chapters.memory_model.transposes.kernels import (
    copy_by_columns,
    copy_by_rows,
    transpose_by_columns,
    transpose_by_rows,
    transpose_diagonal,
    transpose_unrolled,
)

__all__ = [
    "PARTICLE",
    "RING",
    "WEIGHTS",
    "add_wide",
    "copy_by_columns",
    "copy_by_rows",
    "copy_neighbours",
    "copy_plain",
    "copy_unrolled",
    "copy_wide",
    "energy_aos",
    "energy_soa",
    "every_space",
    "look_up",
    "make_look_up",
    "momentum_aos",
    "momentum_soa",
    "prefetch",
    "read_offset",
    "read_strided",
    "ring_constant_index",
    "ring_variable_index",
    "transpose_by_columns",
    "transpose_by_rows",
    "transpose_diagonal",
    "transpose_unrolled",
    "write_offset",
]

TOPICS = ("spaces", "transfers", "coalescing", "transposes", "managed", "speed")
