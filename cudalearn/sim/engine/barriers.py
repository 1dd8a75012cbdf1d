"""Lanes that wait at block-wide and grid-wide barriers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from cudalearn.sim.engine.lanes import Lanes, take
from cudalearn.sim.findings import Site, compose
from cudalearn.sim.program import Meeting, Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch


@dataclass(slots=True)
class Arrival:
    meeting: Meeting
    lanes: Lanes
    values: tuple[Value, ...]

    def split(self, going: np.ndarray) -> "tuple[Arrival | None, Arrival | None]":
        """The part that goes on, and the part that stays."""
        if going.all():
            return self, None
        if not going.any():
            return None, self
        go, stay = (
            Arrival(self.meeting, self.lanes.where(side), take(self.values, np.flatnonzero(side)))
            for side in (going, ~going)
        )
        return go, stay


def _written_at(meeting: Meeting) -> Site:
    return meeting.callers[0] if meeting.callers else meeting.site


class Barriers:
    def __init__(self, batch: "Batch") -> None:
        self.batch = batch
        self.waiting: list[Arrival] = []

    def release(self) -> Iterator[tuple[Arrival, Value]]:
        """Lets go every block whose living threads have all reached one barrier."""
        # Python compiles some lines twice, so a barrier is known by its place in the source.
        by_barrier: dict[object, list[Arrival]] = defaultdict(list)
        for arrival in self.waiting:
            meeting = arrival.meeting
            by_barrier[meeting.callers, meeting.site, meeting.name].append(arrival)
        self.waiting = []
        for arrivals in by_barrier.values():
            yield from self._release(arrivals)

    def _per_block(self, arrivals: list[Arrival], weigh: bool = False) -> np.ndarray:
        layout = self.batch.layout
        totals = np.zeros(layout.blocks, np.int64)
        for arrival in arrivals:
            blocks = layout.blocks_of(arrival.lanes)
            counted = blocks[arrival.lanes.each(arrival.values[0] != 0)] if weigh else blocks
            totals += np.bincount(counted, minlength=layout.blocks)
        return totals

    def _release(self, arrivals: list[Arrival]) -> Iterator[tuple[Arrival, Value]]:
        batch, layout, meeting = self.batch, self.batch.layout, arrivals[0].meeting
        if sum(arrival.lanes.count for arrival in arrivals) == layout.everyone.count:
            arrived = np.full(layout.blocks, layout.block_threads)
            complete = np.ones(layout.blocks, np.bool_)
        elif meeting.scope == "grid":
            self.waiting += arrivals
            return
        else:
            arrived = self._per_block(arrivals)
            complete = (arrived > 0) & (arrived == batch.alive.reshape(layout.blocks, -1).sum(1))
            if (short := complete & (arrived < layout.block_threads)).any():
                self._warn_of_exited(meeting, int(short.argmax()), arrived)
        self._require_same_turn(arrivals)
        batch.order.pass_barrier(complete, whole_grid=meeting.scope == "grid")
        results = self._results(arrivals, arrived)
        for arrival in arrivals:
            blocks = layout.blocks_of(arrival.lanes)
            going, staying = (arrival, None) if complete.all() else arrival.split(complete[blocks])
            if staying:
                self.waiting.append(staying)
            if going:
                batch.launch.record.lines[meeting.site]["barriers"] += going.lanes.warps
                yield (
                    going,
                    np.int32(0) if results is None else results[layout.blocks_of(going.lanes)],
                )

    def _require_same_turn(self, arrivals: list[Arrival]) -> None:
        batch, layout, meeting = self.batch, self.batch.layout, arrivals[0].meeting
        if any(arrival.meeting is not meeting for arrival in arrivals):
            return
        for back in range(1, meeting.turns + 1):
            if len(arrivals) == 1 and not np.ndim(arrivals[0].values[-back]):
                continue
            slots = np.concatenate([arrival.lanes.slots for arrival in arrivals])
            turns = np.concatenate([a.lanes.each(a.values[-back]) for a in arrivals])
            _, first, block = np.unique(
                layout.block_of[slots], return_index=True, return_inverse=True
            )
            if (differs := turns != turns[first[block]]).any():
                pair = first[block[differs.argmax()]], differs.argmax()
                message = compose(
                    "Threads of one block reach this barrier in different iterations of a loop "
                    f"{batch.whereabouts(batch.tag(slots[pair[0]]))}",
                    [
                        (
                            f"{batch.thread_name(batch.tag(slots[k]))} in iteration {turns[k]}",
                            meeting.site,
                        )
                        for k in pair
                    ],
                    "Some threads skipped it, so it no longer separates what you meant it to. "
                    "Move it "
                    "out of\nthe branch, to a line that all threads reach in every iteration.",
                )
                batch.abort("divergent-barrier", meeting.site, message)

    def _results(self, arrivals: list[Arrival], arrived: np.ndarray) -> np.ndarray | None:
        if len(arrivals[0].values) == arrivals[0].meeting.turns:
            return None
        votes = self._per_block(arrivals, weigh=True)
        outcomes = {"count": votes, "and": votes == arrived, "or": votes > 0}
        return outcomes[arrivals[0].meeting.name.removeprefix("syncthreads_")].astype(np.int32)

    def _warn_of_exited(self, meeting: Meeting, block: int, arrived: np.ndarray) -> None:
        batch, layout = self.batch, self.batch.layout
        first = block * layout.block_slots
        gone = batch.tag(first + int(batch.alive[first:].argmin()))
        message = compose(
            f"Only {arrived[block]} of {layout.block_threads} threads reach this barrier "
            f"{batch.whereabouts(gone)}",
            [(f"{batch.thread_name(gone)} ends without it", meeting.site)],
            "Recent GPUs carry on without threads that have ended, but a barrier is meant for the "
            "whole block.\nKeep it outside every `if`, and guard the work around it instead of "
            "returning early.",
        )
        batch.launch.report("divergent-barrier", "warning", meeting.site, message)

    def refuse_deadlock(self) -> NoReturn:
        batch, first = self.batch, self.waiting[0]
        tag = batch.tag(first.lanes.slots[0])
        whole_grid = first.meeting.scope == "grid"
        block = first.lanes.slots[0] // batch.layout.block_slots
        evidence = {}
        for arrival in self.waiting:
            near = arrival.lanes.slots[
                (batch.layout.blocks_of(arrival.lanes) == block) | whole_grid
            ]
            if len(near):
                who = batch.thread_name(batch.tag(near[0]), with_block=whole_grid)
                evidence[arrival.meeting] = (f"{who} waits at", _written_at(arrival.meeting))
        if whole_grid:
            headline = f"Not every thread reaches this grid barrier {batch.whereabouts()}"
        else:
            headline = f"Threads of one block wait at different barriers {batch.whereabouts(tag)}"
        cure = (
            f"A barrier waits for every thread of the {first.meeting.scope}, so a GPU may hang "
            "here.\nMove it out of the branch, to a line that all threads reach."
        )
        message = compose(headline, list(evidence.values()), cure)
        batch.abort("divergent-barrier", first.meeting.site, message)
