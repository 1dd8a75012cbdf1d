from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial, matches, sample
from cudalearn.chapters import memory_model as chapter
from cudalearn.chapters.memory_model.experiment_parts import (
    launch_over,
    over_the_bus,
    random_indices,
    timed_briefly,
)


def _holds(result: Any, expected: np.ndarray) -> Callable[[], None]:
    """Like `matches`, for an array that the host can reach."""

    def verify() -> None:
        if not np.array_equal(np.asarray(result), expected):
            raise ValueError("The host's array holds a wrong result, so it was not timed.")
        np.asarray(result).fill(np.nan)

    return verify


def _transfers(size: int) -> Iterator[Trial]:
    a = sample(size)
    source, target = cuda.to_device(a), cuda.device_array_like(a)
    for kind, host in (("pageable", np.empty_like(a)), ("pinned", cuda.pinned_array_like(a))):
        host[:] = a
        run = partial(target.copy_to_device, host)
        yield Trial(
            f"{kind}, to the device", run, matches(target, a), a.nbytes, timer=timed_briefly
        )
        host[:] = 0
        run = partial(source.copy_to_host, host)
        yield Trial(f"{kind}, to the host", run, _holds(host, a), a.nbytes, timer=timed_briefly)

    def pin_and_copy() -> None:
        with cuda.pinned(a):
            target.copy_to_device(a)

    yield Trial(
        "pin, to the device, unpin", pin_and_copy, matches(target, a), a.nbytes, timer=timed_briefly
    )
    run = partial(target.copy_to_device, source)
    yield Trial("within the device", run, matches(target, a), a.nbytes, timer=timed_briefly)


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
        yield Trial(label, run, matches(target, a), a.nbytes, timer=timed_briefly)


def _zero_copy(size: int) -> Iterator[Trial]:
    a = sample(size)
    pinned, mapped = cuda.pinned_array_like(a), cuda.mapped_array_like(a)
    pinned[:], mapped[:] = a, a
    table = cuda.device_array_like(a)

    def work(copy_first: bool, launches: int, indices: Any, out: Any) -> None:
        if copy_first:
            table.copy_to_device(pinned)
        for _ in range(launches):
            launch_over(chapter.look_up, out.size, table if copy_first else mapped, indices, out)()

    everything, few = np.arange(size, dtype=np.int32), random_indices(size, size)[:1000]
    for job, indices, launches in (
        ("read 1,000 values", few, 1),
        ("read all once", everything, 1),
        ("read all 10 times", everything, 10),
    ):
        there, out = cuda.to_device(indices), cuda.device_array(indices.size, np.float32)
        for way, copy_first in (("copy first", True), ("zero-copy", False)):
            run = partial(work, copy_first, launches, there, out)
            yield Trial(f"{job}: {way}", run, matches(out, a[indices]), timer=timed_briefly)


EXPERIMENTS = [
    over_the_bus("transfers", "Copying 128 MiB", _transfers, 2**25, 300),
    over_the_bus("small_copies", "Copying 4 MiB of pinned memory", _small_copies, 2**20, 1024),
    over_the_bus("zero_copy", "Reading 128 MiB that starts on the host", _zero_copy, 2**25, 300),
]
