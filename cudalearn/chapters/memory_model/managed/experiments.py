import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial, matches, sample
from cudalearn.chapters import memory_model as chapter
from cudalearn.chapters.memory_model.experiment_parts import (
    launch_over,
    over_the_bus,
    timed_briefly,
)
from cudalearn.chapters.programming_model import add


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
    on_device, on_managed = (
        launch_over(add, size, *device, out),
        launch_over(add, size, *managed, out),
    )
    timed: dict[str, tuple[Callable[[], Any], Any]] = {
        "from the host: pinned, copied": (copy_and_add, after_host_writes),
        "from the host: managed, on demand": (on_managed, after_host_writes),
        "from the host: managed, prefetched": (prefetch_and_add, after_host_writes),
        "already there: device arrays": (on_device, timed_briefly),
        "already there: managed": (on_managed, timed_briefly),
    }
    for label, (run, timer) in timed.items():
        yield Trial(label, run, matches(out, 2 * a), timer=timer)


EXPERIMENTS = [
    over_the_bus("migration", "Adding two vectors of 64 MiB each", _migration, 2**24, 300)
]
