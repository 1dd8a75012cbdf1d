"""Graphs: launches and copies that are noted down once, and issued later in a single call."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np

from cudalearn.sim.host import host_arrays
from cudalearn.sim.runtime import timeline
from cudalearn.sim.runtime.session import LOCK, current


def captures(
    stream: Any, work: Callable[[], None], call_seconds: float = timeline.LAUNCH_CALL_SECONDS
) -> bool:
    """Adds the work to the graph that this stream is capturing, if there is one."""
    session = current()
    if (captured := session.queue(stream).captured) is None:
        return False
    captured.append(work)
    session.queues.host_time += call_seconds
    return True


def capturable(copy: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    @wraps(copy)
    def copy_or_capture(target: Any, source: Any, stream: Any) -> None:
        with LOCK:
            work = partial(copy, target, source, stream)
            if not captures(stream, work, timeline.COPY_CALL_SECONDS):
                work()
            elif any(
                isinstance(a, np.ndarray) and not host_arrays.window_of(a) for a in (target, source)
            ):
                raise RuntimeError(
                    "A graph keeps only addresses, so capture work on device arrays and pinned "
                    "arrays, not on ordinary NumPy arrays."
                )

    return copy_or_capture


def capture(stream: Any, issue: Callable[[], Any]) -> Callable[[], None]:
    session = current()
    queues, queue = session.queues, session.queue(stream)
    if queue.captured is not None:
        raise RuntimeError(f"A graph is already being captured in {queue.name}.")
    nodes = queue.captured = []
    queues.capturing.append(queue)
    try:
        issue()
    finally:
        queue.captured = None
        queues.capturing.remove(queue)

    def replay() -> None:
        if current() is not session:
            raise RuntimeError(
                "Capture the graph inside the function that is explained or checked."
            )
        with LOCK:
            if queue.captured is not None:
                raise RuntimeError("A graph cannot be replayed while another is captured.")
            # The host pays for one call, however many nodes there are.
            before = queues.host_time
            for node in nodes:
                queues.host_time = before
                node()
            queues.host_time = before + timeline.LAUNCH_CALL_SECONDS

    return replay
