"""A line on stderr that shows how far a long launch has got."""

import sys
import time

from cudalearn.sim.native.compiling import Library

_QUIET_SECONDS = 5.0
_REFRESH_SECONDS = 0.5


def _work_done() -> float:
    """The line fails a cell under nbval, so a busy machine or a cold cache must not bring it on."""
    return time.thread_time() - Library.seconds_compiling


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"


class Progress:
    def __init__(self, kernel: str, blocks: int) -> None:
        self.kernel, self.blocks = kernel, blocks
        self._start, self._work_at_start = time.monotonic(), _work_done()
        self._due = self._start + _QUIET_SECONDS
        self._shown = ""

    def tick(self, done: int) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due, spent = now + _REFRESH_SECONDS, now - self._start
        if _work_done() - self._work_at_start < _QUIET_SECONDS:
            return
        left = f", about {_duration(spent * (self.blocks - done) / done)} left" if done else ""
        line = (
            f"Simulating `{self.kernel}`: {done:,} of {self.blocks:,} blocks done "
            f"in {_duration(spent)}{left}. Interrupt to stop."
        )
        self._shown = line.ljust(len(self._shown))
        print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)
