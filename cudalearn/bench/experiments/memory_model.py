import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn import backend
from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import memory_model as chapter
from cudalearn.chapters.programming_model import add
from cudalearn.intrinsics import ldg

_ROUNDS = 16
_SMALL_TABLE, _MEDIUM_TABLE = 2**12, 2**20
_few = partial(timing.by_host, samples=7)


def _over(kernel: Any, threads: int, *arguments: Any) -> Callable[[], Any]:
    return partial(kernel[-(-threads // 256), 256], *arguments)


def _holds(result: Any, expected: np.ndarray) -> Callable[[], None]:
    """Like `matches`, for an array that the host can reach."""

    def verify() -> None:
        if not np.array_equal(np.asarray(result), expected):
            raise ValueError("The host's array holds a wrong result, so it was not timed.")
        np.asarray(result).fill(np.nan)

    return verify


def _random_indices(limit: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, min(limit, size), size, np.int32)


def _locality(size: int) -> Iterator[Trial]:
    a = sample(size)
    table, out = cuda.to_device(a), cuda.device_array_like(a)
    orders = {
        "in order": np.arange(size, dtype=np.int32),
        "at random in 16 KiB": _random_indices(_SMALL_TABLE, size),
        "at random in 4 MiB": _random_indices(_MEDIUM_TABLE, size),
        "at random in the whole table": _random_indices(size, size),
    }
    for label, indices in orders.items():
        run = _over(chapter.look_up, size, table, cuda.to_device(indices), out)
        yield Trial(label, run, matches(out, a[indices]))


def _cache_hints(size: int) -> Iterator[Trial]:
    a, indices = sample(_SMALL_TABLE), _random_indices(_SMALL_TABLE, size)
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
        yield Trial(label, _over(kernel, size, *arguments), verify)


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
        run = _over(kernel, size, source, _ROUNDS, *step, out)
        run()  # compiles it
        yield Trial(label + _resources(kernel), run, matches(out, a * ring[-1], 1e-4))


def _transfers(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, target = cuda.to_device(a), cuda.device_array_like(a)
    for kind, host in (("pageable", np.empty_like(a)), ("pinned", cuda.pinned_array_like(a))):
        host[:] = a
        run = partial(target.copy_to_device, host)
        yield Trial(f"{kind}, to the device", run, matches(target, a), a.nbytes, timer=_few)
        host[:] = 0
        run = partial(source.copy_to_host, host)
        yield Trial(f"{kind}, to the host", run, _holds(host, a), a.nbytes, timer=_few)

    def pin_and_copy() -> None:
        with cuda.pinned(a):
            target.copy_to_device(a)

    yield Trial("pin, to the device, unpin", pin_and_copy, matches(target, a), a.nbytes, timer=_few)
    run = partial(target.copy_to_device, source)
    yield Trial("within the device", run, matches(target, a), a.nbytes, timer=_few)


def _small_copies(size: int) -> Iterator[Trial]:
    a = sample(size)
    host, target = cuda.pinned_array_like(a), cuda.device_array_like(a)
    host[:] = a

    def copy(pieces: list[tuple[Any, np.ndarray]]) -> None:
        for there, here in pieces:
            there.copy_to_device(here)

    for count in (1, 32, 1024):
        step = size // count
        run = partial(
            copy, [(target[k : k + step], host[k : k + step]) for k in range(0, size, step)]
        )
        label = "in one piece" if count == 1 else f"in {count:,} pieces"
        yield Trial(label, run, matches(target, a), a.nbytes, timer=_few)


def _zero_copy(size: int) -> Iterator[Trial]:
    a = sample(size)
    pinned, mapped = cuda.pinned_array_like(a), cuda.mapped_array_like(a)
    pinned[:], mapped[:] = a, a
    table = cuda.device_array_like(a)

    def work(copy_first: bool, launches: int, indices: Any, out: Any) -> None:
        if copy_first:
            table.copy_to_device(pinned)
        for _ in range(launches):
            _over(chapter.look_up, out.size, table if copy_first else mapped, indices, out)()

    everything, few = np.arange(size, dtype=np.int32), _random_indices(size, size)[:1000]
    for job, indices, launches in (
        ("read 1,000 values", few, 1),
        ("read all once", everything, 1),
        ("read all 10 times", everything, 10),
    ):
        there, out = cuda.to_device(indices), cuda.device_array(indices.size, np.float32)
        for way, copy_first in (("copy first", True), ("zero-copy", False)):
            run = partial(work, copy_first, launches, there, out)
            yield Trial(f"{job}: {way}", run, matches(out, a[indices]), timer=_few)


def _offsets(size: int) -> Iterator[Trial]:
    a = sample(size + 32)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    for offset in (0, 1, 8, 32):
        run = _over(chapter.read_offset, size, source, offset, out[:size])
        yield Trial(f"read, offset {offset}", run, matches(out[:size], a[offset:][:size]), 8 * size)
    for offset in (1, 8, 32):
        run = _over(chapter.write_offset, size, source[:size], offset, out)
        verify = matches(out[offset : offset + size], a[:size])
        yield Trial(f"write, offset {offset}", run, verify, 8 * size)


def _strides(size: int) -> Iterator[Trial]:
    a = sample(size)
    source = cuda.to_device(a)
    for stride in (1, 2, 4, 8, 16, 32):
        out = cuda.device_array(size // stride, np.float32)
        run = _over(chapter.read_strided, out.size, source, stride, out)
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
        run = _over(kernel, size, *inputs, out)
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
        run = _over(kernel, -(-size // each), source, out)
        yield Trial(kernel.__name__, run, matches(out, a), 2 * a.nbytes)


def _tiled(kernel: Any, block: tuple[int, int], source: Any, out: Any) -> Callable[[], Any]:
    width = block[0] * (4 if kernel is chapter.transpose_unrolled else 1)
    grid = (-(-out.shape[0] // width), -(-out.shape[0] // block[1]))
    return partial(kernel[grid, block], source, out)


def _transposes(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    source, out, turned = cuda.to_device(a), cuda.device_array_like(a), a.T.copy()
    for kernel, expected in (
        (chapter.copy_by_rows, a),
        (chapter.copy_by_columns, a),
        (chapter.transpose_by_rows, turned),
        (chapter.transpose_by_columns, turned),
        (chapter.transpose_unrolled, turned),
        (chapter.transpose_diagonal, turned),
    ):
        run = _tiled(kernel, (32, 8), source, out)
        yield Trial(kernel.__name__, run, matches(out, expected), 2 * a.nbytes)


def _thin_blocks(side: int) -> Iterator[Trial]:
    a = sample(side, side)
    source, out, turned = cuda.to_device(a), cuda.device_array_like(a), a.T.copy()
    for name, kernel, widths in (
        ("by columns", chapter.transpose_by_columns, (256, 32, 16, 8, 4)),
        ("unrolled", chapter.transpose_unrolled, (8,)),
        ("diagonal", chapter.transpose_diagonal, (8,)),
    ):
        for width in widths:
            run = _tiled(kernel, block := (width, 256 // width), source, out)
            yield Trial(f"{name}, {block}", run, matches(out, turned), 2 * a.nbytes)


def _migration(size: int) -> Iterator[Trial]:
    a = sample(size)
    out = cuda.device_array_like(a)
    pinned, device = cuda.pinned_array_like(a), [cuda.to_device(a) for _ in range(2)]
    managed = [cuda.managed_array(size, np.float32) for _ in range(2)]

    def write_on_host() -> None:
        for array in (pinned, *managed):
            array[:] = a

    def after_host_writes(run: Callable[[], Any]) -> list[float]:
        samples = []
        for _ in range(7):
            write_on_host()
            start = time.perf_counter()
            run()
            cuda.synchronize()
            samples.append(time.perf_counter() - start)
        return samples

    def copy_and_add() -> None:
        for array in device:
            array.copy_to_device(pinned)
        on_device()

    def prefetch_and_add() -> None:
        for array in managed:
            chapter.prefetch(array)
        on_managed()

    write_on_host()
    on_device, on_managed = _over(add, size, *device, out), _over(add, size, *managed, out)
    timed: dict[str, tuple[Callable[[], Any], Any]] = {
        "from the host: pinned, copied": (copy_and_add, after_host_writes),
        "from the host: managed, on demand": (on_managed, after_host_writes),
        "from the host: managed, prefetched": (prefetch_and_add, after_host_writes),
        "already there: device arrays": (on_device, _few),
        "already there: managed": (on_managed, _few),
    }
    for label, (run, timer) in timed.items():
        yield Trial(label, run, matches(out, 2 * a), timer=timer)


_over_the_bus = partial(Experiment, in_device_memory=False)
EXPERIMENTS = [
    Experiment("locality", "2²⁶ look-ups in a table of 256 MiB", _locality, 2**26, 300),
    Experiment("spills", "A ring of 64 floats in each of 2²² threads", _spills, 2**22, 40),
    _over_the_bus("transfers", "Copying 128 MiB", _transfers, 2**25, 300),
    _over_the_bus("small_copies", "Copying 4 MiB of pinned memory", _small_copies, 2**20, 1024),
    _over_the_bus("zero_copy", "Reading 128 MiB that starts on the host", _zero_copy, 2**25, 300),
    Experiment("offsets", "Copying 2²⁶ float32 values with an offset", _offsets, 2**26, 300),
    Experiment("strides", "Strided reads from 2²⁷ float32 values", _strides, 2**27, 320),
    Experiment("cache_hints", "2²⁶ random look-ups in a table of 16 KiB", _cache_hints, 2**26, 300),
    Experiment("layouts", "2²⁵ particles with four fields", _layouts, 2**25, 300),
    Experiment("wide_copies", "Copying 2²⁷ float32 values", _wide_copies, 2**27, 1303),
    Experiment("transposes", "8192 × 8192 float32, in blocks of (32, 8)", _transposes, 8192, 150),
    Experiment("thin_blocks", "Transposing 8192 × 8192 float32", _thin_blocks, 8192, 70),
    _over_the_bus("migration", "Adding two vectors of 64 MiB each", _migration, 2**24, 300),
]
