"""Copies between the host and the device, and within the device."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cudalearn.sim.allocation import Window
from cudalearn.sim.findings import Finding, compose
from cudalearn.sim.host import graphs, host_arrays
from cudalearn.sim.ir.program import AccessKind
from cudalearn.sim.python.wording import WORDING
from cudalearn.sim.runtime import timeline
from cudalearn.sim.runtime.queues import Pending, Queue
from cudalearn.sim.runtime.session import LOCK, Session, current, host_site


@dataclass
class _Delivery:
    """Data on its way to pinned memory. It arrives when the host waits for it, and not before."""

    target: Window
    data: np.ndarray

    def __call__(self) -> None:
        self.target.array[...] = self.data


def _begin(
    session: Session,
    stream: Any,
    activity: timeline.Activity,
    source: Window | None,
    target: Window | None,
) -> Queue:
    """Puts a copy on the timeline. An end in pageable memory is None."""
    queues, queue = session.queues, session.queue(stream)
    if session.backlog is not None:
        session.backlog.before_copy(source, target, activity == "to host")
    size = next(end for end in (source, target) if end).array.nbytes
    pageable = source is None or target is None
    speed = timeline.PAGEABLE_BYTES_PER_SECOND if pageable else timeline.PINNED_BYTES_PER_SECOND
    if activity == "on device":
        speed = timeline.DEVICE_BYTES_PER_SECOND / 2
    queues.host_time += timeline.COPY_CALL_SECONDS
    queues.begin(queue)
    span = queues.occupy(queue, activity, f"{size:,} bytes", timeline.START_SECONDS + size / speed)
    start, end = (window.place if window else None for window in (source, target))
    session.note(replace(span, pageable=pageable, size=size, source=start, target=end))
    return queue


def _track(
    session: Session, queue: Queue, window: Window | None, kind: AccessKind, source: Any = None
) -> None:
    if session.backlog is not None:  # its arrays are too large to keep track of each byte
        track, cure = session.backlog.overlaps.track, WORDING.between_streams
        session.report(track(queue, window, kind == "store", host_site(), cure) if window else ())
        return
    watch = window and session.queues.watch(queue, window.allocation, "a copy", WORDING)
    if (
        window
        and watch
        and (race := watch.track_window(window, kind, host_site(), WORDING.between_streams, source))
    ):
        session.report([race])


def _as_streams_see_it(session: Session, window: Window) -> np.ndarray:
    """Pinned memory, with what is still on its way there."""
    actions = (item.action for item in session.queues.pending)
    deliveries = [
        a for a in actions if isinstance(a, _Delivery) and a.target.allocation is window.allocation
    ]
    deliveries = [d for d in deliveries if np.may_share_memory(d.target.array, window.array)]
    if not deliveries:
        return window.array
    data = window.allocation.data.copy()
    for delivery in deliveries:
        delivery.target.over(data)[...] = delivery.data
    return window.over(data)


def _guard_source(session: Session, queue: Queue, source: Window, sent: np.ndarray) -> None:
    """Catches a change to pinned memory during its copy, however the host made the change."""
    site, checksum = host_site(), zlib.crc32(sent.tobytes())

    def verify() -> None:
        if zlib.crc32(source.array.tobytes()) != checksum:
            headline = "Race on a pinned array: the host changes it while it is being copied"
            message = compose(
                headline, [(f"a copy in {queue.name} reads it", site)], WORDING.with_host
            )
            session.defer(Finding("race", "error", site, message))

    session.queues.pending.append(Pending(queue, queue.epoch, verify))


def _mark_written(target: Window, source: Window | None = None) -> None:
    allocation = target.allocation
    if source is not None:
        source.allocation.find_host_writes()
    missing = None if source is None else source.allocation.unwritten
    if source is not None and missing is not None and (missing := source.bytes_of(missing)).any():
        if allocation.unwritten is None:
            allocation.unwritten = np.zeros(allocation.data.size, np.uint8)
        target.bytes_of(allocation.unwritten)[...] = missing.reshape(*target.shape, -1)
    elif allocation.unwritten is not None:
        target.bytes_of(allocation.unwritten)[...] = 0
        allocation.forget_unwritten_if_full()


@graphs.capturable
def to_device(target: Window, host: np.ndarray, stream: Any) -> None:
    with LOCK:
        session, pinned = current(), host_arrays.window_of(host)
        target = session.own(target)
        queue = _begin(session, stream, "to device", pinned, target)
        data = np.asarray(host) if pinned is None else _as_streams_see_it(session, pinned)
        _track(session, queue, pinned, "load")
        _track(session, queue, target, "store", data)
        target.array[...] = data
        _mark_written(target)
        if not stream:
            session.synchronize(0)
        elif pinned is None:
            session.queues.host_time = queue.free_at
        elif pinned.allocation.kind == "pinned" and session.backlog is None:
            _guard_source(session, queue, pinned, data)


@graphs.capturable
def to_host(host: np.ndarray, source: Window, stream: Any) -> None:
    with LOCK:
        session, pinned = current(), host_arrays.window_of(host)
        source = session.own(source)
        queue = _begin(session, stream, "to host", source, pinned)
        data = source.array.reshape(host.shape)
        _track(session, queue, source, "load")
        _track(session, queue, pinned, "store")
        if pinned is None or not stream:
            session.synchronize(stream)
            np.asarray(host)[...] = data
        elif pinned.allocation.kind == "pinned":
            session.queues.pending.append(
                Pending(queue, queue.epoch, _Delivery(pinned, data.copy()))
            )
        else:
            pinned.array[...] = data
            _mark_written(pinned)


@graphs.capturable
def within_device(target: Window, source: Window, stream: Any) -> None:
    """`source` has the shape of `target`, or one that differs only by axes of length 1."""
    with LOCK:
        session = current()
        target, source = session.own(target), session.own(source)
        queue = _begin(session, stream, "on device", source, target)
        data = source.array.reshape(target.shape)
        _track(session, queue, source, "load")
        _track(session, queue, target, "store", data)
        target.array[...] = data
        _mark_written(target, source if source.dtype == target.dtype else None)
