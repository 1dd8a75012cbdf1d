import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams.experiment_parts import (
    BLOCK,
    counting_up,
    fresh,
    new_streams,
    off_device,
    raised_by,
)


def _after(prepare: Callable[[], Any], run: Callable[[], Any]) -> list[float]:
    """How long the host spends in `run`, each time straight after `prepare`."""
    samples = []
    for _ in range(7):
        prepare()
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
        cuda.synchronize()
    return samples


def _hidden_waits(amount: int) -> Iterator[Trial]:
    slow, other = new_streams(2)
    (small,), pageable, pinned = (
        fresh(1, BLOCK),
        counting_up(BLOCK),
        cuda.pinned_array(BLOCK, "f4"),
    )
    kept: list[Any] = []
    (tiny,) = fresh(1, BLOCK)

    def free() -> None:
        cuda.device_array(2**20)
        cuda.current_context().memory_manager.deallocations.clear()

    calls: dict[str, Callable[[], Any]] = {
        "a launch in the default stream": partial(chapter.launch, chapter.busy, tiny, 1),
        "copy_to_host: pinned, same stream": partial(small.copy_to_host, pinned, slow),
        "copy_to_host: pageable, same stream": partial(small.copy_to_host, pageable, slow),
        "copy_to_host: pageable, other stream": partial(small.copy_to_host, pageable, other),
        "copy_to_host: pinned, no stream": partial(small.copy_to_host, pinned),
        "cuda.device_array": lambda: kept.append(cuda.device_array(2**20)),
        "cuda.pinned_array": lambda: kept.append(cuda.pinned_array(2**20)),
        "freeing a device array": free,
        "cuda.synchronize": cuda.synchronize,
    }
    for label, call in calls.items():
        (a,) = fresh(1, BLOCK)
        start = partial(chapter.launch, chapter.busy, a, amount, slow)
        start()
        yield Trial(label, call, raised_by(amount, a), timer=partial(_after, start))


def _priorities(size: int) -> Iterator[Trial]:
    ordinary, amount = chapter.new_stream(), 10_000
    for label, stream in (
        ("in the same stream", ordinary),
        ("in another stream", chapter.new_stream()),
        ("in a stream of priority -1", chapter.new_stream(priority=-1)),
    ):
        (large,), (small,) = fresh(1, size), fresh(1, BLOCK)

        def urgent(small: Any = small, stream: Any = stream) -> None:
            chapter.launch(chapter.busy, small, 1, stream)
            stream.synchronize()

        start = partial(chapter.launch, chapter.busy, large, amount, ordinary)
        yield Trial(label, urgent, raised_by(1, small), timer=partial(_after, start))


EXPERIMENTS = [
    off_device(
        "hidden_waits",
        "How long the host spends in one call, while a long kernel runs in a stream",
        _hidden_waits,
        4 * 10**6,
        None,
    ),
    off_device(
        "priorities",
        "The wait for a tiny kernel that is launched just after one of 65,536 blocks",
        _priorities,
        2**24,
        300,
    ),
]
