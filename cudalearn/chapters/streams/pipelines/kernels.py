from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.streams.ordering.kernels import launch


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
