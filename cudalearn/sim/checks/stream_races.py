"""Races between streams, and between a stream and the host."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cudalearn.sim.allocation import Allocation, Window, at_every_byte
from cudalearn.sim.checks.reporter import VERBS, Reporter, element_name
from cudalearn.sim.findings import Finding, Site, compose
from cudalearn.sim.ir.program import Access, AccessKind
from cudalearn.sim.ir.wording import Wording
from cudalearn.sim.records import ArrayLayout

Clock = dict[Any, int]
"""For each stream, the last of its epochs that is known to be complete."""

_RIVALS: dict[AccessKind, tuple[AccessKind, ...]] = {
    "load": ("store", "atomic"),
    "store": ("store", "atomic", "load"),
    "atomic": ("store", "load"),
}


class Actor(NamedTuple):
    """Who made an access, such as "kernel `fill` in stream 1", and on which line."""

    who: str
    site: Site
    with_host: str
    """In its own language, how the host can wait for it."""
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
        self,
        allocation: Allocation,
        clock: Clock,
        own: Footprint | None,
        who: str,
        wording: Wording,
    ) -> None:
        self.rivals, self.own, self.who = _rivals(allocation, clock), own, who
        self.wording = wording

    def track(
        self,
        reporter: Reporter,
        site: Site,
        access: Access,
        array: ArrayLayout,
        offsets: np.ndarray,
        changes: np.ndarray,
        heard_from: set[Any],
    ) -> None:
        """One instruction of a kernel. `changes` says whether each lane changed what was there.

        `heard_from` gathers the streams whose atomics the launch has met with atomics of its own.
        """
        kind, size = access.kind, access.dtype.itemsize
        ours = Actor(self.who, site, self.wording.with_host, reporter.program.hands_over)
        unit = np.dtype(f"u{size}")
        for rival in self.rivals if kind == "atomic" and access.result_is_used else ():
            if kind in rival.maps and rival.maps[kind][offsets].any():
                heard_from.add(rival.stream)
        for rival, other, marks in _rival_maps(self.rivals, kind):
            clash = at_every_byte(marks, unit)[offsets] != 0
            if other == kind:
                clash &= changes
            if clash.any():
                start = int(offsets[clash.argmax()])
                actor = rival.actors[marks[start : start + size].max() - 1]
                if actor.hands_over and ours.hands_over and rival.stream in heard_from:
                    continue
                what, cure = element_name(array, start), self.wording.between_streams
                finding = _finding(what, actor, other, ours, kind, cure)
                reporter.report("race", "error", site, finding.message)
        if self.own is not None:
            marks, mark = self.own.pen(kind, ours)
            at_every_byte(marks, unit)[offsets] = int.from_bytes(bytes([mark]) * size)

    def track_window(
        self,
        window: Window,
        kind: AccessKind,
        site: Site,
        cure: str,
        source: np.ndarray | None = None,
    ) -> Finding | None:
        """The same for a copy or the host, before it happens. `source` is what it will store."""
        ours = Actor(self.who, site, self.wording.with_host)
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
