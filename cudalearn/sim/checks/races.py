"""Races within one launch: two threads touch a location, one writes, and nothing orders them."""

from typing import TYPE_CHECKING

import numpy as np

from cudalearn.sim.checks import VERBS, array_name, shadow_loop
from cudalearn.sim.checks.shadow_loop import ATOMICS, OLD_WRITES, READS, TAG_BITS, TAG_MASK, WRITES
from cudalearn.sim.engine.geometry import THREAD_BITS
from cudalearn.sim.findings import Finding, Site, compose
from cudalearn.sim.program import AccessKind

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access
    from cudalearn.sim.engine.batch import Batch
    from cudalearn.sim.engine.memory import Memory

_KINDS: dict[int, AccessKind] = {
    READS: "load",
    ATOMICS: "atomic",
    WRITES: "store",
    OLD_WRITES: "store",
}
_SETS: dict[AccessKind, int] = {"load": READS, "atomic": ATOMICS, "store": WRITES}
_RIVALS: dict[AccessKind, tuple[int, ...]] = {
    "load": (ATOMICS, WRITES),
    "atomic": (READS, WRITES),
    "store": (READS, ATOMICS, WRITES, OLD_WRITES),
}
_MOST_UNFILED = 128
_NO_CHANGES = np.zeros(0, np.bool_)
_MOST_SUSPECTS = 2**20


class Shadow:
    """The race check's memory of one `Memory`, in cells as small as the smallest access so far."""

    def __init__(self, memory: "Memory", features: set[str]) -> None:
        self._bytes = memory.data.size
        used = [number for number, kind in _KINDS.items() if kind in memory.uses]
        self._rows = np.array([2 * used.index(s) if s in used else -1 for s in range(4)])
        hands_over = {"fence", "atomic"} <= features
        self._keeps_all = hands_over or "masked syncwarp" in features
        self._latest = dict.fromkeys(_SETS, 0)
        # Most reads of shared memory are followed by a barrier before any write, so filing them
        # can wait until a write turns up.
        self._unfiled: list[tuple[Access, int]] = []
        self._may_wait = _MOST_UNFILED if memory.pitch and "syncwarp" not in features else 0
        self._cell_bytes = 0
        self._pairs = np.zeros((2 * len(used), 0), np.int64)
        self._heads = np.zeros((4, 0), np.int64)
        self._links = np.zeros((1, 2), np.int64)
        self._suspects = np.empty((_MOST_SUSPECTS if hands_over else 1, 3), np.int64)

    def _fit(self, size: int) -> None:
        if not self._cell_bytes:
            cells = -(-self._bytes // size)
            self._pairs = np.zeros((len(self._pairs), cells), np.int64)
            self._heads = np.zeros((4, cells * self._keeps_all), np.int64)
        else:
            self._pairs = np.repeat(self._pairs, self._cell_bytes // size, axis=1)
            self._heads = np.repeat(self._heads, self._cell_bytes // size, axis=1)
        self._cell_bytes = size

    def track(self, batch: "Batch", access: "Access") -> None:
        order = batch.order
        batch.launch.event_sites.append(access.site)
        if access.overruled is not None and access.overruled.any():
            _report_same_store(batch, access, int(access.overruled.argmax()))
        settled = floor = order.grid_time
        if access.array.memory.pitch:
            # Shared memory is new to each batch, and only its own block can race on it.
            floor = max(floor, order.start)
            settled = max(floor, int(order.block_time.min()))
        rivals = sum(
            1 << number for number in _RIVALS[access.kind] if self._latest[_KINDS[number]] > settled
        )
        self._latest[access.kind] = order.now
        self._unfiled = [entry for entry in self._unfiled if entry[1] > settled]
        if access.kind == "load" and not rivals and len(self._unfiled) < self._may_wait:
            self._unfiled.append((access, order.now))
            return
        for earlier, time in self._unfiled:
            self._file(batch, earlier, time, floor, 0)
        self._unfiled = []
        self._file(batch, access, order.now, floor, rivals)

    def _file(self, batch: "Batch", access: "Access", time: int, floor: int, rivals: int) -> None:
        if not 0 < self._cell_bytes <= access.size:
            self._fit(access.size)
        order, lanes, span = batch.order, access.lanes, access.size // self._cell_bytes
        if self._keeps_all and (needed := self._links[0, 0] + lanes.count * span) >= len(
            self._links
        ):
            self._links = np.resize(self._links, (2 * needed + 1, 2))
        for part in range(span):
            found = shadow_loop.track(
                access.places if span == 1 else access.places * span + part,
                lanes.slots,
                batch.layout.tags_of(lanes),
                _NO_CHANGES if access.changes is None else access.changes,
                _SETS[access.kind],
                rivals,
                (time << TAG_BITS) + batch.first_tag,
                floor,
                order.block_time,
                order.lane_time,
                self._rows,
                self._pairs,
                self._heads,
                self._links,
                self._suspects,
            )
            if found:
                _judge(batch, access, self._suspects[:found])


def _judge(batch: "Batch", access: "Access", suspects: np.ndarray) -> None:
    """Reports the first suspect that no fence and atomic clears."""
    order, handovers = batch.order, batch.launch.handovers
    slots = access.lanes.slots[suspects[:, 0]].tolist()
    for slot, (position, record, kind) in zip(slots, suspects.tolist(), strict=True):
        tag, time = record & TAG_MASK, record >> TAG_BITS
        if handovers is None or not handovers.orders(
            tag, time, order.knowledge[slot], batch.tag(slot)
        ):
            _report(batch, access, position, tag, _KINDS[kind], batch.launch.event_sites[time])
            return


def _report_same_store(batch: "Batch", access: "Access", loser: int) -> None:
    winner = int(np.flatnonzero(access.places == access.places[loser])[-1])
    _report(batch, access, winner, batch.tag(access.lanes.slots[loser]), "store", access.site)


def _cure(kinds: set[AccessKind], same_line: bool, distance: int, features: set[str]) -> str:
    if kinds == {"store"} and same_line:
        return (
            "They write different values, and either may come last. Give each thread an element of"
            "\nits own, or combine the values with cuda.atomic."
        )
    update = "If threads add to one element, use cuda.atomic.add."
    if distance >= 1 << THREAD_BITS:
        if "atomic" in features and "atomic" not in kinds:
            return (
                "Nothing orders two blocks. A lock, flag or counter hands data over only if "
                "cuda.threadfence()\ncomes between the access and the atomic that signals, and the "
                "other block checks its own atomic's\nresult. Or split the work into two launches."
            )
        return (
            "Nothing orders two blocks, and cuda.syncthreads() cannot. Write to a second array, or"
            f"\nsplit the work into two launches. {update}"
        )
    if same_line:
        cure = (
            "Nothing orders the two. Read into a variable, call cuda.syncthreads(), then write; in"
            f"\na loop, end each iteration with a barrier too. {update}"
        )
    else:
        cure = "Nothing orders the two. Put cuda.syncthreads() between these lines."
    if distance < 32:
        cure += "\nThreads of one warp need not move in step; between them cuda.syncwarp() will do."
    return cure


def _report(
    batch: "Batch", access: "Access", position: int, other: int, kind: AccessKind, site: Site
) -> None:
    launch, layout = batch.launch, access.array.layout
    if not launch.is_new("race", layout.name, frozenset((site, access.site))):
        return
    tag = batch.tag(access.lanes.slots[position])
    apart = tag ^ other >= 1 << THREAD_BITS
    message = compose(
        f"Race on {array_name(layout)}, {access.element(position)} "
        f"{batch.whereabouts(None if apart else tag)}",
        [
            (f"{batch.thread_name(other, apart)} {VERBS[kind]} it", site),
            (f"{batch.thread_name(tag, apart)} {VERBS[access.kind]} it", access.site),
        ],
        _cure({kind, access.kind}, site == access.site, tag ^ other, launch.program.features),
    )
    launch.record.findings.append(Finding("race", "error", access.site, message))
