from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Trial
from cudalearn.chapters import streams as chapter
from cudalearn.chapters.streams.experiment_parts import FEW, counting_up, new_streams, off_device


def _amount_for(size: int) -> int:
    """At full size, enough for the kernel to take about as long as the two copies together."""
    return 1 + size // 2**17


def _same(a: Any, expected: np.ndarray) -> None:
    if not np.array_equal(np.asarray(a), expected):
        raise ValueError("A kernel gave a wrong result, so it was not timed.")


def _piped(
    label: str, order: Any, arrays: tuple[Any, Any], count: int, values: tuple[Any, Any]
) -> Trial:
    host, device = arrays
    host[:], after = values
    run = partial(order, chapter.busy, host, device, _amount_for(host.size), new_streams(count))
    return Trial(label, run, partial(_same, host, after), timer=FEW)


def _before_and_after(size: int) -> tuple[np.ndarray, np.ndarray]:
    before = np.resize(counting_up(1009), size)
    return before, before + np.float32(_amount_for(size))


def _pipeline(size: int) -> Iterator[Trial]:
    host, device = cuda.pinned_array(size, np.float32), cuda.device_array(size, np.float32)
    before, after = _before_and_after(size)
    host[:] = before
    kernel = partial(chapter.launch, chapter.busy, device, _amount_for(size))
    for label, step, result, expected in (
        ("the copy in alone", partial(device.copy_to_device, host), device, before),
        ("the copy out alone", partial(device.copy_to_host, host), host, before),
        ("the kernel alone", kernel, device, after),
    ):
        yield Trial(label, step, partial(_same, result, expected))
    for count in (1, 2, 4, 8, 16):
        label = f"{count} stream{'s' * (count > 1)}"
        yield _piped(label, chapter.pipeline, (host, device), count, (before, after))


def _pipeline_orders(size: int) -> Iterator[Trial]:
    device, values = cuda.device_array(size, np.float32), _before_and_after(size)
    for memory, allocate in (("pinned", cuda.pinned_array), ("pageable", np.empty)):
        host = allocate(size, np.float32)
        for label, order, count in (
            ("1 stream", chapter.pipeline, 1),
            ("8 streams, depth first", chapter.pipeline, 8),
            ("8 streams, breadth first", chapter.pipeline_breadth_first, 8),
        ):
            yield _piped(f"{memory}, {label}", order, (host, device), count, values)


EXPERIMENTS = [
    off_device(
        "pipeline", "Copy in, kernel and copy out of 256 MiB, pinned", _pipeline, 2**26, 33001
    ),
    off_device(
        "pipeline_orders", "The same 256 MiB, in both orders", _pipeline_orders, 2**26, 33001
    ),
]
