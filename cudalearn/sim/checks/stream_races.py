"""Races between streams, and between a stream and the host."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cudalearn.sim.allocation import Allocation, Window, elements
from cudalearn.sim.checks import VERBS, array_name
from cudalearn.sim.findings import Finding, Site, compose
from cudalearn.sim.program import AccessKind

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access
    from cudalearn.sim.engine.batch import Batch

Clock = dict[Any, int]
"""For each stream, the last of its epochs that is known to be complete."""

_RIVALS: dict[AccessKind, tuple[AccessKind, ...]] = {
    "load": ("store", "atomic"),
    "store": ("store", "atomic", "load"),
    "atomic": ("store", "load"),
}
BETWEEN_STREAMS = (
    "Nothing orders two streams. Put both in one stream, or record an event in the first and make"
    "\nthe second wait: event.record(first); event.wait(second)."
)
WITH_HOST = (
    "The host does not wait for a stream unless told to. Call stream.synchronize() or"
    "\ncuda.synchronize() before it touches the array."
)


class Actor(NamedTuple):
    """Who made an access, such as "kernel `fill` in stream 1", and on which line."""

    who: str
    site: Site
    hands_over: bool = False
    """Whether it has fences and atomics, with which two such kernels may order themselves."""


@dataclass(eq=False)
class Footprint:
    """The bytes of an allocation that one stream touched between two synchronisations."""

    stream: Any
    epoch: int
    size: int
    actors: list[Actor] = field(default_factory=list)
    maps: dict[AccessKind, np.ndarray] = field(default_factory=dict)
    """For each byte, 0 or 1 + the index of the actor that last touched it so."""

    def pen(self, kind: AccessKind, actor: Actor) -> tuple[np.ndarray, int]:
        """The map to mark, and what to mark it with. Past 255 actors, the last stands for all."""
        if actor not in self.actors and len(self.actors) < 255:
            self.actors.append(actor)
        if kind not in self.maps:
            self.maps[kind] = np.zeros(self.size, np.uint8)
        return self.maps[kind], 1 + self.actors.index(actor) if actor in self.actors else 255


def _rivals(allocation: Allocation, clock: Clock) -> list[Footprint]:
    return [f for f in allocation.footprints if f.epoch > clock.get(f.stream, 0)]


def _rival_maps(
    rivals: list[Footprint], kind: AccessKind
) -> Iterator[tuple[Footprint, AccessKind, np.ndarray]]:
    return ((f, other, f.maps[other]) for f in rivals for other in _RIVALS[kind] if other in f.maps)


class StreamWatch:
    """Checks one operation's accesses to an allocation, and adds them to its footprint."""

    def __init__(
        self, allocation: Allocation, clock: Clock, own: Footprint | None, who: str
    ) -> None:
        self.rivals, self.own, self.who = _rivals(allocation, clock), own, who

    def track(self, batch: "Batch", access: "Access") -> None:
        unit, ours = f"u{access.size}", Actor(self.who, access.site, bool(batch.launch.handovers))
        for rival, kind, marks in _rival_maps(self.rivals, access.kind):
            clash = elements(marks, unit).take(access.places) != 0
            if kind == access.kind and access.changes is not None:
                clash &= access.changes
            if clash.any():
                position = int(clash.argmax())
                start = access.places[position] * access.size
                actor = rival.actors[marks[start : start + access.size].max() - 1]
                if actor.hands_over and ours.hands_over:
                    continue
                what = f"{array_name(access.array.layout)}, {access.element(position)}"
                finding = _finding(what, actor, kind, ours, access.kind, BETWEEN_STREAMS)
                batch.launch.report("race", "error", access.site, finding.message)
        if self.own is not None:
            marks, mark = self.own.pen(access.kind, ours)
            elements(marks, unit)[access.places] = int.from_bytes(bytes([mark]) * access.size)

    def track_window(
        self,
        window: Window,
        kind: AccessKind,
        site: Site,
        cure: str,
        source: np.ndarray | None = None,
    ) -> Finding | None:
        """The same for a copy or the host, before it happens. `source` is what it will store."""
        ours = Actor(self.who, site)
        for rival, other, marks in _rival_maps(self.rivals, kind):
            touched = window.bytes_of(marks).max(axis=-1, initial=0)
            if other == kind and source is not None:
                touched = touched * (window.array != source)
            if touched.any():
                index = np.unravel_index(int(np.argmax(touched != 0)), window.shape)
                place = "device" if window.allocation.kind == "device" else window.allocation.kind
                byte = window.offset + sum(map(int.__mul__, map(int, index), window.strides))
                what = f"a {place} array, element {byte // window.dtype.itemsize} of its allocation"
                return _finding(what, rival.actors[touched[index] - 1], other, ours, kind, cure)
        if self.own is not None:
            marks, mark = self.own.pen(kind, ours)
            window.bytes_of(marks)[...] = mark
        return None


def _finding(
    what: str, first: Actor, first_kind: AccessKind, second: Actor, kind: AccessKind, cure: str
) -> Finding:
    evidence = [
        (f"{first.who} {VERBS[first_kind]} it", first.site),
        (f"{second.who} {VERBS[kind]} it", second.site),
    ]
    return Finding("race", "error", second.site, compose(f"Race on {what}", evidence, cure))
