from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams.ordering.kernels import launch


@cuda.jit
def busy_in_vain(a: Array, amount: int) -> None:
    """The same sum, which is never stored."""
    i = cuda.grid(1)
    if i < a.size:
        x = a[i]
        for _ in range(amount):
            x += np.float32(1)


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
