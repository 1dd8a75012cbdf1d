"""Chapter 6: kernels that take a while, and the orders in which a host can issue them."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.backend.streams import call_back, capture, new_stream
from cudalearn.chapters import Array

__all__ = [
    "breadth_first",
    "busy",
    "busy_in_vain",
    "call_back",
    "capture",
    "depth_first",
    "from_threads",
    "launch",
    "nap",
    "new_stream",
    "pipeline",
    "pipeline_breadth_first",
    "with_default_between",
]


@cuda.jit
def busy(a: Array, amount: int) -> None:
    """Adds `amount` to each element the slow way: one at a time."""
    i = cuda.grid(1)
    if i < a.size:
        x = a[i]
        for _ in range(amount):
            x += np.float32(1)
        a[i] = x


@cuda.jit
def busy_in_vain(a: Array, amount: int) -> None:
    """The same sum, which is never stored."""
    i = cuda.grid(1)
    if i < a.size:
        x = a[i]
        for _ in range(amount):
            x += np.float32(1)


@cuda.jit
def nap(a: Array, amount: int) -> None:
    """Adds `amount` to each element, after sleeping for about that many microseconds."""
    cuda.nanosleep(1000 * amount)
    i = cuda.grid(1)
    if i < a.size:
        a[i] += np.float32(amount)


def launch(kernel: Any, a: Array, amount: int, stream: Any = 0) -> None:
    """One thread for each element. The stream is the third thing in the brackets."""
    kernel[max(1, (a.size + 255) // 256), 256, stream](a, amount)


def depth_first(kernel: Any, arrays: list[Array], amount: int, streams: list[Any]) -> None:
    """All four kernels of one stream, then all four of the next."""
    for a, stream in zip(arrays, streams, strict=True):
        for _ in range(4):
            launch(kernel, a, amount, stream)


def breadth_first(kernel: Any, arrays: list[Array], amount: int, streams: list[Any]) -> None:
    """The first kernel of every stream, then the second of every stream, and so on."""
    for _ in range(4):
        for a, stream in zip(arrays, streams, strict=True):
            launch(kernel, a, amount, stream)


def from_threads(kernel: Any, arrays: list[Array], amount: int, streams: list[Any]) -> None:
    """Each stream is fed by a host thread of its own."""

    def feed(a: Array, stream: Any) -> None:
        for _ in range(4):
            launch(kernel, a, amount, stream)

    with ThreadPoolExecutor(len(streams)) as pool:
        list(pool.map(feed, arrays, streams))  # list() passes on any exception


def with_default_between(kernel: Any, arrays: list[Array], amount: int, streams: list[Any]) -> None:
    """Breadth first, but the third array's launches do not name their stream."""
    breadth_first(kernel, arrays, amount, [*streams[:2], 0, *streams[3:]])


def pipeline(kernel: Any, host: np.ndarray, device: Array, amount: int, streams: list[Any]) -> None:
    """Updates `host` in as many chunks as there are streams: copy in, launch, copy out."""
    step = max(1, (host.size + len(streams) - 1) // len(streams))
    for start, stream in zip(range(0, host.size, step), streams, strict=False):
        here, there = host[start : start + step], device[start : start + step]
        there.copy_to_device(here, stream=stream)
        launch(kernel, there, amount, stream)
        there.copy_to_host(here, stream=stream)
    cuda.synchronize()


def pipeline_breadth_first(
    kernel: Any, host: np.ndarray, device: Array, amount: int, streams: list[Any]
) -> None:
    """The same work: all the copies in, then all the launches, then all the copies out."""
    step = max(1, (host.size + len(streams) - 1) // len(streams))
    chunks = [
        (host[start : start + step], device[start : start + step], stream)
        for start, stream in zip(range(0, host.size, step), streams, strict=False)
    ]
    for here, there, stream in chunks:
        there.copy_to_device(here, stream=stream)
    for _, there, stream in chunks:
        launch(kernel, there, amount, stream)
    for here, there, stream in chunks:
        there.copy_to_host(here, stream=stream)
    cuda.synchronize()
