"""Order made by a fence and an atomic: locks, flags and "the last block finishes the job".

An atomic that changes a location after a fence releases there all that came before the fence.
Whoever later applies an atomic to that location, and looks at the result, acquires every release
made on it so far, the releasing atomics included.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cudalearn.sim.geometry import THREAD_BITS

Knowledge = dict["Channel", int]
"""How many of each location's releases a thread has acquired. Never changed, so shared freely."""


class Release(NamedTuple):
    """Up to when a thread vouches for each thread of its block.

    Each time comes twice: first for readers in the same block, then for any reader.
    """

    block: int
    thread: int
    time: int
    own: Sequence[int]
    whole_block: Sequence[int]
    warp: np.ndarray | None
    by_thread: np.ndarray | None

    def covers(self, thread: int, time: int, scope: int) -> bool:
        same_warp = thread >> 5 == self.thread >> 5
        return bool(
            time <= self.whole_block[scope]
            or (thread == self.thread and (time <= self.own[scope] or time == self.time))
            or (self.by_thread is not None and time <= self.by_thread[scope, thread])
            or (self.warp is not None and same_warp and time <= self.warp[scope, thread & 31])
        )


@dataclass(eq=False)
class Channel:
    releases: int = 0
    carried: Knowledge = field(default_factory=dict)
    # The last acquisition, since whole warps tend to acquire with the same knowledge.
    last: tuple[Knowledge, Knowledge] | None = None


def merged(parts: Sequence[Knowledge]) -> Knowledge:
    largest, *others = sorted({id(part): part for part in parts}.values(), key=len, reverse=True)
    result = largest
    for part in others:
        if news := {key: count for key, count in part.items() if count > result.get(key, 0)}:
            result = result | news
    return result


class Handovers:
    def __init__(self) -> None:
        self.channels: dict[Hashable, dict[int, Channel]] = {}
        self._by_block: dict[int, list[tuple[Channel, int, Release]]] = defaultdict(list)

    def acquire(self, space: Hashable, place: int, known: Knowledge) -> Knowledge:
        channel = self.channels.get(space, {}).get(place)
        if channel is None or known.get(channel) == channel.releases:
            return known
        if channel.last is None or channel.last[0] is not known:
            channel.last = (known, merged([known, channel.carried]))
        return channel.last[1]

    def release(self, space: Hashable, place: int, known: Knowledge, release: Release) -> None:
        """`known` already includes what the location carried."""
        channel = self.channels.setdefault(space, {}).setdefault(place, Channel())
        channel.releases += 1
        channel.carried, channel.last = known | {channel: channel.releases}, None
        self._by_block[release.block].append((channel, channel.releases, release))

    def orders(self, tag: int, time: int, known: Knowledge, reader_tag: int) -> bool:
        """Whether a thread with this knowledge comes after what thread `tag` did at `time`."""
        block, thread = divmod(tag, 1 << THREAD_BITS)
        scope = int(block != reader_tag >> THREAD_BITS)
        for channel, number, release in reversed(self._by_block.get(block, ())):
            if release.time < time:
                break
            if known.get(channel, 0) >= number and release.covers(thread, time, scope):
                return True
        return False
