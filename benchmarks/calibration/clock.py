"""Times in cycles of an SM's clock."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn import cuda
from cudalearn.bench import timing
from cudalearn.sim.gpus import H100

Constants = Iterator[tuple[str, Any]]
SMS, WARPS_PER_SM = H100.sms, H100.threads_per_sm // 32
FULL = SMS * 8, 256
"""A launch that fills every SM once."""
UNROLLED = 8
"""Each iteration repeats its work this often, so that the loop itself costs little."""
_SHORTEST_SECONDS = 150e-6


def cycles(launch: Callable[..., Any], *arguments: Any) -> float:
    seconds = statistics.median(timing.by_events(partial(launch, *arguments)))
    if seconds < _SHORTEST_SECONDS:
        print(f"A launch of {seconds * 1e6:.0f} us may have waited for the host.")
    return seconds * H100.clock_hz


def zeros(size: int, dtype: Any = np.uint32) -> Any:
    return cuda.to_device(np.zeros(size, dtype))
