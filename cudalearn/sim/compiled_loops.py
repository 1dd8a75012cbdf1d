"""Per-lane loops that start in Python and switch to machine code once that pays."""

import time
from collections.abc import Callable
from typing import Any, ClassVar

import numba


class HotLoop:
    """Wraps a function whose first argument has an entry for each lane.

    Loading Numba's CPU compiler takes longer than a small launch does in plain Python. The
    function may not allocate: without reference counts, passing arrays around is free.
    """

    interpreted_lanes_left: ClassVar[int] = 50_000
    seconds_compiling: ClassVar[float] = 0

    def __init__(self, function: Callable[..., Any]) -> None:
        self.interpreted = function
        self.compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self.compiled is None:
            HotLoop.interpreted_lanes_left -= len(arguments[0])
            if HotLoop.interpreted_lanes_left >= 0:
                return self.interpreted(*arguments)
            self.compiled = numba.njit(cache=True, _nrt=False)(self.interpreted)
            start = time.thread_time()
            result = self.compiled(*arguments)
            HotLoop.seconds_compiling += time.thread_time() - start
            return result
        return self.compiled(*arguments)
