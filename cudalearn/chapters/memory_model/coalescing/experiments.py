from collections.abc import Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import memory_model
from cudalearn.chapters import memory_model as chapter
from cudalearn.chapters.memory_model.experiment_parts import (
    SMALL_TABLE,
    launch_over,
    random_indices,
)
from cudalearn.chapters.top_rungs import beside_peers, top_rung
from cudalearn.intrinsics import ldg


def _cache_hints(size: int) -> Iterator[Trial]:
    a, indices = sample(SMALL_TABLE), random_indices(SMALL_TABLE, size)
    arguments = cuda.to_device(a), cuda.to_device(indices), cuda.device_array(size, np.float32)
    kernels = {
        "square brackets": chapter.look_up,
        "ldg": chapter.make_look_up(ldg),
        "cuda.ldca": chapter.make_look_up(cuda.ldca),
        "cuda.ldcs": chapter.make_look_up(cuda.ldcs),
        "cuda.ldcg": chapter.make_look_up(cuda.ldcg),
    }
    verify = matches(arguments[-1], a[indices])
    for label, kernel in kernels.items():
        yield Trial(label, launch_over(kernel, size, *arguments), verify)


def _offsets(size: int) -> Iterator[Trial]:
    a = sample(size + 32)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    for offset in (0, 1, 8, 32):
        run = launch_over(chapter.read_offset, size, source, offset, out[:size])
        yield Trial(f"read, offset {offset}", run, matches(out[:size], a[offset:][:size]), 8 * size)
    for offset in (1, 8, 32):
        run = launch_over(chapter.write_offset, size, source[:size], offset, out)
        verify = matches(out[offset : offset + size], a[:size])
        yield Trial(f"write, offset {offset}", run, verify, 8 * size)


def _strides(size: int) -> Iterator[Trial]:
    a = sample(size)
    source = cuda.to_device(a)
    for stride in (1, 2, 4, 8, 16, 32):
        out = cuda.device_array(size // stride, np.float32)
        run = launch_over(chapter.read_strided, out.size, source, stride, out)
        yield Trial(f"stride {stride}", run, matches(out, a[::stride]), 8 * out.size)


def _layouts(size: int) -> Iterator[Trial]:
    fields = sample(4, size)
    particles = cuda.to_device(np.ascontiguousarray(fields.T).view(chapter.PARTICLE).ravel())
    vx, vy, vz, mass = map(cuda.to_device, fields)
    out = cuda.device_array(size, np.float32)
    momentum, energy = fields[3] * fields[0], fields[3] / 2 * (fields[:3] ** 2).sum(axis=0)
    for kernel, inputs, expected, floats in (
        (chapter.momentum_aos, (particles,), momentum, 3),
        (chapter.momentum_soa, (vx, mass), momentum, 3),
        (chapter.energy_aos, (particles,), energy, 5),
        (chapter.energy_soa, (vx, vy, vz, mass), energy, 5),
    ):
        run = launch_over(kernel, size, *inputs, out)
        yield Trial(kernel.__name__, run, matches(out, expected), 4 * floats * size)


def _wide_copies(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    for kernel, each in (
        (chapter.copy_plain, 1),
        (chapter.copy_unrolled, 4),
        (chapter.copy_neighbours, 4),
        (chapter.copy_wide, 4),
    ):
        run = launch_over(kernel, -(-size // each), source, out)
        yield Trial(kernel.__name__, run, matches(out, a), 2 * a.nbytes)


def _top_add(size: int) -> Iterator[Trial]:
    a = sample(size)
    arrays = [cuda.to_device(a), cuda.to_device(a[::-1].copy()), cuda.device_array_like(a)]
    expected = a + a[::-1]
    run = partial(memory_model.add_wide[-(-size // 4096), 1024], *arrays)
    yield from beside_peers(
        Trial("add_wide", run, matches(arrays[2], expected, 0), 3 * a.nbytes),
        arrays,
        expected,
        ("PyTorch", "add", lambda torch, a, b, out: torch.add(a, b, out=out)),
        ("CuPy", "add", lambda cupy, a, b, out: cupy.add(a, b, out=out)),
    )


EXPERIMENTS = [
    Experiment("offsets", "Copying 2²⁶ float32 values with an offset", _offsets, 2**26, 300),
    Experiment("strides", "Strided reads from 2²⁷ float32 values", _strides, 2**27, 320),
    Experiment("cache_hints", "2²⁶ random look-ups in a table of 16 KiB", _cache_hints, 2**26, 300),
    Experiment("layouts", "2²⁵ particles with four fields", _layouts, 2**25, 300),
    Experiment("wide_copies", "Copying 2²⁷ float32 values", _wide_copies, 2**27, 1303),
    top_rung("top_add", "Adding two vectors of 2²⁸ float32 values", _top_add, 2**28, 5003, 4),
]
