"""Streams and events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cudalearn.sim.host.queues import Moment
from cudalearn.sim.host.session import LOCK, current


class Stream:
    def __init__(self, is_default: bool = False) -> None:
        self.is_default = is_default
        current().queue(self)

    def __repr__(self) -> str:
        return f"<Simulated CUDA stream: {current().queue(self).name}>"

    def synchronize(self) -> None:
        current().synchronize(self)

    @contextmanager
    def auto_synchronize(self) -> Iterator["Stream"]:
        yield self
        self.synchronize()

    def add_callback(self, callback: Callable[["Stream", int, Any], None], arg: Any = None) -> None:
        """Calls `callback(stream, status, arg)` once the stream's work so far is done."""
        with LOCK:
            session = current()
            # A callback may tell the host anything it knows, so the host is taken to know it too.
            session.wait_for(session.mark(self), blocking=False)
            label = getattr(callback, "__name__", "callback")
            session.note(session.queues.occupy(session.queue(self), "callback", label, 0.0))
        callback(self, 0, arg)


def _moment(event: Any) -> Moment:
    return current().events.get(event, Moment({}, 0.0))


class Event:
    def __init__(self, timing: bool = True) -> None:
        self.timing = timing

    def record(self, stream: Any = 0) -> None:
        current().events[self] = current().mark(stream)

    def synchronize(self) -> None:
        current().wait_for(_moment(self))

    def query(self) -> bool:
        """Always true: simulated work is finished as soon as anyone asks."""
        self.synchronize()
        return True

    def wait(self, stream: Any = 0) -> None:
        with LOCK:
            session = current()
            session.queues.begin(queue := session.queue(stream))
            session.queues.wait(queue, _moment(self))

    def elapsed_time(self, evtend: "Event") -> float:
        """Modelled milliseconds from this event to another."""
        if not all(getattr(event, "timing", True) for event in (self, evtend)):
            raise RuntimeError("An event made with timing=False cannot be timed.")
        if self not in current().events or evtend not in current().events:
            raise RuntimeError("Record both events before asking for the time between them.")
        if any(
            epoch > queue.host_has_seen
            for event in (self, evtend)
            for queue, epoch in _moment(event).clock.items()
        ):
            raise RuntimeError(
                "The events may not have happened yet. Call synchronize() on the last one first."
            )
        return 1e3 * (_moment(evtend).time - _moment(self).time)
