"""A line on stderr that shows a long launch is still alive."""

import sys
import time

from cudalearn.sim.compiled_loops import HotLoop

_QUIET_SECONDS = 5.0
_REFRESH_SECONDS = 0.5


def _work_done() -> float:
    """The line fails a cell under nbval, so a busy machine or a cold cache must not bring it on."""
    return time.thread_time() - HotLoop.seconds_compiling


class Progress:
    def __init__(self, kernel: str, blocks: int) -> None:
        self.kernel, self.blocks, self.done = kernel, blocks, 0
        self._start, self._work_at_start = time.monotonic(), _work_done()
        self._due = self._start + _QUIET_SECONDS
        self._shown = ""

    def tick(self) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _REFRESH_SECONDS
            if _work_done() - self._work_at_start < _QUIET_SECONDS:
                return
            self._shown = (
                f"Simulating `{self.kernel}`: {self.done:,} of {self.blocks:,} blocks done "
                f"in {now - self._start:.0f} s. Interrupt to stop."
            )
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
