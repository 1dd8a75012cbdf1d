"""Races between streams that show in the bounds of whole arrays, with no look at each access.

A copy touches every byte of its ends. A kernel may touch any part of an array that it is given, so
it surely meets a copy only if the copy covers all of that array.
"""

from typing import NamedTuple

from cudalearn.sim.allocation import Window, extent
from cudalearn.sim.findings import Finding, Site, compose
from cudalearn.sim.runtime.queues import Queue


class _Use(NamedTuple):
    allocation: int
    low: int
    high: int
    writes: bool
    kernel: str
    """Empty for a copy."""
    queue: Queue
    epoch: int
    site: Site

    @property
    def deed(self) -> str:
        who = f"kernel `{self.kernel}`" if self.kernel else "a copy"
        return f"{who} in {self.queue.name} {'writes' if self.writes else 'reads'} it"

    def surely_meets(self, other: "_Use") -> bool:
        """Two copies that both write may bring the same values, which is harmless."""
        if self.kernel:
            return not other.kernel and other.surely_meets(self)
        if other.kernel:
            return (self.writes or other.writes) and self.low <= other.low < other.high <= self.high
        return self.writes != other.writes and max(self.low, other.low) < min(self.high, other.high)


class Overlaps:
    def __init__(self) -> None:
        self._uses: list[_Use] = []

    def track(
        self, queue: Queue, window: Window, writes: bool, site: Site, cure: str, kernel: str = ""
    ) -> list[Finding]:
        low, high = (
            window.offset + x for x in extent(window.shape, window.strides, window.dtype.itemsize)
        )
        if not kernel and high - low != window.array.nbytes:
            return []
        use = _Use(window.allocation.serial, low, high, writes, kernel, queue, queue.epoch, site)
        self._uses = [each for each in self._uses if each.epoch > each.queue.host_has_seen]
        for other in self._uses:
            is_unordered = other.queue is not queue and other.epoch > queue.clock.get(
                other.queue, 0
            )
            if is_unordered and other.allocation == use.allocation and use.surely_meets(other):
                evidence = [(other.deed, other.site), (use.deed, site)]
                message = compose("Race on an array between streams", evidence, cure)
                return [Finding("race", "error", site, message)]
        if use not in self._uses:
            self._uses.append(use)
        return []
