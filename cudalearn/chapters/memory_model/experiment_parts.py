"""Inputs and checks that several of the chapter's experiments share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment

SMALL_TABLE, MEDIUM_TABLE = 2**12, 2**20
timed_briefly = partial(timing.by_host, samples=7)


def launch_over(kernel: Any, threads: int, *arguments: Any) -> Callable[[], Any]:
    return partial(kernel[-(-threads // 256), 256], *arguments)


def random_indices(limit: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, min(limit, size), size, np.int32)


over_the_bus = partial(Experiment, in_device_memory=False)
