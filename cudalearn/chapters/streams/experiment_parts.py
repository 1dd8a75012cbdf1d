"""Inputs and checks that several of the chapter's experiments share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment
from cudalearn.chapters import streams as chapter

BLOCK = 256
FEW = partial(timing.by_host, samples=7)


def counting_up(size: int) -> np.ndarray:
    """Whole numbers, to which float32 adds 1 exactly."""
    return (np.arange(size, dtype=np.int32) % 1009).astype(np.float32)


def fresh(count: int, size: int) -> list[Any]:
    arrays = [cuda.to_device(counting_up(size)) for _ in range(count)]
    cuda.synchronize()
    return arrays


def raised_by(amount: int, *arrays: Any) -> Callable[[], None]:
    def verify() -> None:
        for a in arrays:
            if not np.array_equal(np.asarray(a), counting_up(a.size) + np.float32(amount)):
                raise ValueError("A kernel gave a wrong result, so it was not timed.")

    return verify


def new_streams(count: int, non_blocking: bool = False) -> list[Any]:
    return [chapter.new_stream(non_blocking=non_blocking) for _ in range(count)]


off_device = partial(Experiment, in_device_memory=False)
