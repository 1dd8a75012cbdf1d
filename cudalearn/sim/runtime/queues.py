"""The order of work in streams. Work is carried out at once; this tracks who may rely on it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from cudalearn.sim.allocation import Allocation
from cudalearn.sim.checks.stream_races import Clock, Footprint, StreamWatch
from cudalearn.sim.ir.wording import Wording
from cudalearn.sim.runtime.timeline import Activity, Engines, Span


@dataclass(eq=False)
class Queue:
    """A stream's state. Its epoch ends whenever anyone takes note of how far it has got."""

    name: str
    non_blocking: bool = False
    captured: list[Callable[[], None]] | None = None
    """While a graph is being captured, the work that has been put into it."""
    epoch: int = 0
    epoch_ended: bool = True
    host_has_seen: int = 0
    clock: Clock = field(default_factory=dict)
    free_at: float = 0.0


class Moment(NamedTuple):
    clock: Clock
    time: float


class Pending(NamedTuple):
    """Something to do when the host learns that a stream has got this far."""

    queue: Queue
    epoch: int
    action: Callable[[], None]


class Queues:
    def __init__(self) -> None:
        self.default = Queue("the default stream")
        self.engines = Engines()
        self.host_time = 0.0
        self.pending: list[Pending] = []
        self.any_non_blocking = False
        self.capturing: list[Queue] = []
        self.in_callback = False
        self._busy: dict[Queue, None] = {}
        self._marked: set[Allocation] = set()

    def _take_turns(self, queue: Queue, other: Queue) -> bool:
        return self.default in (queue, other) and not (queue.non_blocking or other.non_blocking)

    def _require_allowed(self, queue: Queue) -> None:
        if self.in_callback:
            raise RuntimeError("A callback must not call CUDA. Let it tell the host what to do.")
        for other in self.capturing:
            if other is queue:
                raise RuntimeError(
                    "Nothing runs while a graph is captured, so nothing can be waited for. Capture "
                    "launches and copies only: events and callbacks in a graph are not simulated."
                )
            if self._take_turns(queue, other):
                raise RuntimeError(
                    f"The default stream cannot be used while a graph is captured in {other.name}. "
                    "Give that stream to every launch and copy, and synchronise afterwards."
                )

    def begin(self, queue: Queue) -> None:
        """Orders new work: the default stream waits for blocking streams, and they wait for it."""
        self._require_allowed(queue)
        for other in list(self._busy):
            if other is not queue and self._take_turns(queue, other):
                self.wait(queue, self.moment(other))
        if queue.epoch_ended:
            queue.epoch, queue.epoch_ended = queue.epoch + 1, False
        queue.clock[queue] = queue.epoch
        queue.free_at = max(queue.free_at, self.host_time)
        self._busy[queue] = None

    def moment(self, queue: Queue) -> Moment:
        queue.epoch_ended = True
        return Moment(dict(queue.clock), queue.free_at)

    def end_of_all(self) -> Moment:
        """The moment at which every stream's work so far is done."""
        for queue in (*self.capturing, self.default):
            self.begin(queue)
        moments = [self.moment(queue) for queue in self._busy]
        return Moment({queue: queue.epoch for queue in self._busy}, max(m.time for m in moments))

    def wait(self, queue: Queue, moment: Moment) -> None:
        for other, epoch in moment.clock.items():
            if other in self._busy and epoch > queue.clock.get(other, 0):
                queue.clock[other] = epoch
        queue.free_at = max(queue.free_at, moment.time)

    def occupy(
        self, queue: Queue, activity: Activity, label: str, seconds: float, share: float = 1
    ) -> Span:
        self.engines.forget_before(self.host_time)
        start = self.engines.place(activity, queue.free_at, seconds, share)
        queue.free_at = start + seconds
        return Span(activity, label, queue.name, start, queue.free_at, self.host_time)

    def watch(
        self, queue: Queue, allocation: Allocation, who: str, wording: Wording
    ) -> StreamWatch | None:
        """What checks this queue's accesses to an allocation, if any can race."""
        if queue is self.default and allocation.kind == "device" and not self.any_non_blocking:
            return None
        own = next(
            (f for f in allocation.footprints if (f.stream, f.epoch) == (queue, queue.epoch)), None
        )
        if own is None:
            allocation.footprints.append(own := Footprint(queue, queue.epoch, allocation.data.size))
            self._marked.add(allocation)
        return StreamWatch(allocation, queue.clock, own, f"{who} in {queue.name}", wording)

    def learn(self, clock: Clock) -> None:
        """The host now knows that this much is done."""
        for queue in [queue for queue in self._busy if queue in clock]:
            queue.host_has_seen = max(queue.host_has_seen, clock[queue])
            if queue.host_has_seen == queue.epoch:
                del self._busy[queue]
                queue.clock = {}
        for allocation in list(self._marked):
            allocation.footprints = [
                f for f in allocation.footprints if f.epoch > f.stream.host_has_seen
            ]
            if not allocation.footprints:
                self._marked.remove(allocation)
        due = [item for item in self.pending if item.epoch <= item.queue.host_has_seen]
        self.pending = [item for item in self.pending if item.epoch > item.queue.host_has_seen]
        for item in due:
            item.action()

    def unawaited_writes(self) -> list[Footprint]:
        """Writes to the host's memory that it never waited for."""
        return [
            footprint
            for allocation in self._marked
            for footprint in allocation.footprints
            if allocation.kind != "device" and footprint.maps.keys() - {"load"}
        ]
