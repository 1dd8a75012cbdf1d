"""Warp collectives: `syncwarp`, shuffles, votes and matches."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from cudalearn.sim.checks.undefined import Undefined
from cudalearn.sim.engine.arithmetic import bits
from cudalearn.sim.engine.barriers import Arrival
from cudalearn.sim.engine.lanes import take
from cudalearn.sim.findings import compose
from cudalearn.sim.program import Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch


def _warp_bits(flags: np.ndarray) -> np.ndarray:
    """A flag for each slot, as one 32-bit word for each warp."""
    return np.packbits(flags, bitorder="little").view("<u4")


def _flags(slots: np.ndarray, width: int) -> np.ndarray:
    flags = np.zeros(width, np.bool_)
    flags[slots] = True
    return flags


def _peers(slots: np.ndarray, width: int, keys: Value) -> np.ndarray:
    """For each slot, the mask of the slots of its warp that have the same key."""
    if type(keys) is not np.ndarray or (keys == keys[0]).all():
        return _warp_bits(_flags(slots, width))[slots >> 5]
    _, kinds = np.unique(keys, return_inverse=True)
    _, groups = np.unique(kinds * (width >> 5) + (slots >> 5), return_inverse=True)
    return np.bincount(groups, weights=1 << (slots & 31)).astype(np.uint32)[groups]


def active_mask(batch: "Batch") -> np.ndarray:
    return _peers(batch.lanes.slots, batch.lanes.width, None)


def lower_lanes_mask(batch: "Batch") -> np.ndarray:
    return ((1 << (batch.lanes.slots & 31)) - 1).astype(np.uint32)


def _source_lanes(name: str, lane: np.ndarray, operand: Value) -> np.ndarray:
    operand = operand.astype(np.int64) & 31
    if name == "shfl_sync":
        return operand + 0 * lane
    if name == "shfl_xor_sync":
        return lane ^ operand
    source = lane - operand if name == "shfl_up_sync" else lane + operand
    return np.where((source >= 0) & (source < 32), source, lane)


def _joined(arrivals: list[Arrival], operand: int) -> Value:
    if len(arrivals) == 1:
        return arrivals[0].values[operand]
    return np.concatenate([arrival.lanes.each(arrival.values[operand]) for arrival in arrivals])


def _slots(arrivals: list[Arrival]) -> np.ndarray:
    return np.concatenate([arrival.lanes.slots for arrival in arrivals])


def _shares(arrivals: list[Arrival], value: Value) -> Iterator[tuple[Arrival, Value]]:
    """Deals a value for the lanes of all the arrivals back out to each."""
    if len(arrivals) == 1:
        yield arrivals[0], value
        return
    start = 0
    for arrival in arrivals:
        yield arrival, take(value, np.arange(start, start + arrival.lanes.count))
        start += arrival.lanes.count


class Warps:
    """Lanes wait until every living lane in their mask reaches a like call with the same mask.

    As on GPUs since Volta, the calls need not be on the same line.
    """

    def __init__(self, batch: "Batch", undefined: Undefined) -> None:
        self.batch, self.undefined = batch, undefined
        self.waiting: list[Arrival] = []

    def arrive(self, arrival: Arrival) -> None:
        mask, slots = arrival.values[0], arrival.lanes.slots
        if type(mask) is np.ndarray or mask != 0xFFFFFFFF:
            outside = mask >> (slots & 31) & 1 == 0
            if outside.any():
                self._refuse(
                    "warp-mask",
                    arrival,
                    int(outside.argmax()),
                    "A thread calls cuda.{name} with mask {mask}, which leaves out its own lane",
                    "Bit k of the mask stands for lane k. Every lane that makes the call needs its "
                    "bit set.",
                )
        self.waiting.append(arrival)

    def release(self) -> Iterator[tuple[Arrival, Value]]:
        waiting, self.waiting = self.waiting, []
        for name in dict.fromkeys(arrival.meeting.name for arrival in waiting):
            arrivals = [arrival for arrival in waiting if arrival.meeting.name == name]
            slots, mask = _slots(arrivals), _joined(arrivals, 0)
            present = _peers(slots, self.batch.layout.width, mask)
            complete = mask & _warp_bits(self.batch.alive)[slots >> 5] & ~present == 0
            parts = [arrival.split(share) for arrival, share in _shares(arrivals, complete)]
            self.waiting += [staying for _, staying in parts if staying]
            if going := [going for going, _ in parts if going]:
                result = self._perform(name.partition(" ")[0], going, present[complete])
                yield from _shares(going, result)

    def _perform(self, name: str, arrivals: list[Arrival], members: np.ndarray) -> Value:
        slots, width = _slots(arrivals), self.batch.layout.width
        if name == "syncwarp":
            self.batch.order.pass_syncwarp(slots, members)
            return None
        self.batch.launch.record.lane_exchanges += slots.size
        value = np.broadcast_to(_joined(arrivals, 1), slots.shape)
        if name.startswith("shfl"):
            source_lane = _source_lanes(name, slots & 31, _joined(arrivals, 2))
            sources, absent = (slots & ~31) + source_lane, members >> source_lane & 1 == 0
            # An absent lane has skipped the call if it exists and is in the mask.
            skipped = absent & (_joined(arrivals, 0) >> source_lane & 1 == 1)
            skipped &= self.batch.layout.thread_of[sources] < self.batch.layout.block_threads
            self.undefined.shuffle(list(_shares(arrivals, (sources, absent, skipped))))
            offered = np.zeros(width, value.dtype)
            offered[slots] = value
            return offered[sources]
        if name.startswith("match"):
            alike = _peers(slots, width, bits(value)) & members
            if name == "match_any_sync":
                return alike.view(np.int32)
            return (members * (alike == members)).view(np.int32), alike == members
        votes = _warp_bits(_flags(slots[value], width))[slots >> 5] & members
        return {
            "ballot_sync": votes.view(np.int32),
            "any_sync": votes != 0,
            "all_sync": votes == members,
            "eq_sync": (votes == 0) | (votes == members),
        }[name]

    def refuse_deadlock(self) -> NoReturn:
        self._refuse(
            "divergent-barrier",
            self.waiting[0],
            0,
            "cuda.{name} waits for lanes of mask {mask} that never make the same call",
            "A GPU may hang here. Move the call out of the branch so that the whole warp makes it,"
            "\nor give it a mask of just the lanes that do, from cuda.ballot_sync before the "
            "branch.",
        )

    def _refuse(
        self, kind: str, arrival: Arrival, position: int, headline: str, cure: str
    ) -> NoReturn:
        batch, meeting = self.batch, arrival.meeting
        slot, mask = arrival.lanes.slots[position], arrival.lanes.each(arrival.values[0])[position]
        tag = batch.tag(slot)
        headline = headline.format(name=meeting.name.partition(" ")[0], mask=f"{mask:#010x}")
        evidence = [(f"{batch.thread_name(tag)} (lane {slot % 32})", meeting.site)]
        message = compose(f"{headline} {batch.whereabouts(tag)}", evidence, cure)
        batch.abort(kind, meeting.site, message)
