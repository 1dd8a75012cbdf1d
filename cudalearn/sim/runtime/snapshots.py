"""Copies of a launch's arrays from before and after it, which show what its kernel contributed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cudalearn.sim.allocation import Allocation, Window
from cudalearn.sim.engine.memory import Memory
from cudalearn.sim.records import Contents, LaunchRecord, Snapshot
from cudalearn.sim.runtime.session import Session
from cudalearn.sim.runtime.tuples import leaves, mapped_over


@contextmanager
def taken(
    session: Session,
    record: LaunchRecord,
    arguments: tuple[Any, ...],
    captured: Iterable[Window],
    memories: Mapping[Allocation, Memory],
) -> Iterator[None]:
    """Surrounds a launch. It takes nothing once the session's room for snapshots is used up."""
    if session.snapshot_bytes <= 0:
        yield
        return
    windows = [value for value in (*leaves(arguments), *captured) if isinstance(value, Window)]
    session.snapshot_bytes -= 2 * sum(window.array.nbytes for window in windows)
    before = {w: w.array.copy("K") for w in windows} if session.snapshot_bytes > 0 else None
    yield
    if before is not None:
        arrays = {
            w: Contents(
                old,
                w.array.copy("K"),
                bool(memories[w.allocation].usage.kinds - {"store"}),
                w.allocation.serial,
            )
            for w, old in before.items()
        }
        values = mapped_over(lambda v: arrays[v] if isinstance(v, Window) else v, arguments)
        record.snapshot = Snapshot(values, list(arrays.values()))
