"""Warp collectives: `syncwarp`, shuffles, votes and matches.

Lanes wait until every living lane in their mask reaches a like call with the same mask. As on GPUs
since Volta, the calls need not be on the same line. Rows 0 to 3 hold their operands.
"""

from cudalearn.sim.engine.machine.lanes import answer, park, parked_at, resume
from cudalearn.sim.engine.machine.state import (
    Do,
    Frame,
    Happening,
    Machine,
    Step,
    advance_time,
    notify,
    row,
)
from cudalearn.sim.native.subset import ALL_LANES, count_lanes, first_lane, lanes

_SKIPPED_THE_CALL, _TOOK_NO_PART = -1, -2


def arrive(m: Machine, f: Frame, step: Step) -> None:
    for k in range(f.count):
        masks, included = row(m, f, 0, f.warps[k]), 0
        for lane in range(32):
            included |= masks[lane] & 1 << lane
        if f.masks[k] & ~included:
            slot = 32 * f.warps[k] + first_lane(f.masks[k] & ~included)
            notify(m, Happening.LEFT_OUT_OF_MASK, step.number, slot, 0)
            return
    park(m, f, step)
    f.lanes_at_collectives += f.lanes
    release(m, f, f.steps[step.leader])


def release(m: Machine, f: Frame, leader: Step) -> None:
    """Completes what it can in the warps that were running."""
    waiting = f.lanes_at_collectives
    for k in range(f.count):
        warp = f.warps[k]
        masks, rest = row(m, f, 0, warp), parked_at(m, f, leader.number, warp)
        while rest:
            mask = masks[first_lane(rest)]
            members = rest & _lanes_holding(m, f, 0, warp, mask)
            rest ^= members
            if not mask & m.alive[warp] & ~members:
                _perform(m, f, leader, warp, mask, members)
    if leader.kind == Do.SYNCWARP and f.lanes_at_collectives < waiting:
        if m.hands_over:
            notify(m, Happening.PASSED_SYNCWARP, leader.number, 0, 0)
        advance_time(m)


def _lanes_holding(m: Machine, f: Frame, number: int, warp: int, value: int) -> int:
    values, found = row(m, f, number, warp), 0
    for lane in range(32):
        found |= (values[lane] == value) << lane
    return found


def _perform(m: Machine, f: Frame, leader: Step, warp: int, mask: int, members: int) -> None:
    if leader.kind == Do.SYNCWARP:
        _synchronise(m, warp, members)
    elif leader.kind >= Do.SHUFFLE_INDEX:
        _shuffle(m, f, leader.kind, warp, mask, members)
    else:
        values, alike = row(m, f, 1, warp), _lanes_holding(m, f, 1, warp, 1)
        for lane in lanes(members):
            if leader.kind == Do.MATCH:
                alike = _lanes_holding(m, f, 1, warp, values[lane])
            m.answers[lane], m.second_answers[lane] = alike & members, members
    f.lanes_at_collectives -= count_lanes(members)
    twin = leader.number
    while twin >= 0:
        step = f.steps[twin]
        going = resume(m, f, step, warp, members)
        if step.results:
            answer(m, f, step, warp, going)
            m.lane_exchanges += count_lanes(going)
        twin = step.twin


def _shuffle(m: Machine, f: Frame, kind: int, warp: int, mask: int, members: int) -> None:
    values, operands, marks = row(m, f, 1, warp), row(m, f, 2, warp), row(m, f, 3, warp)
    existing = m.block_threads - 32 * (warp - m.block_of[warp] * m.warps_per_block)
    for lane in lanes(members):
        source = operands[lane] & 31
        if kind == Do.SHUFFLE_XOR:
            source ^= lane
        elif kind != Do.SHUFFLE_INDEX:
            source = lane - source if kind == Do.SHUFFLE_UP else lane + source
            source = lane if source & ~31 else source
        if members >> source & 1:
            m.answers[lane], m.second_answers[lane] = values[source], marks[source]
        else:
            was_expected = mask >> source & 1 and source < existing
            m.answers[lane] = 0
            m.second_answers[lane] = _SKIPPED_THE_CALL if was_expected else _TOOK_NO_PART


def _synchronise(m: Machine, warp: int, members: int) -> None:
    """Each member learns all that any of them knew."""
    times, joint = m.order.lane_time[32 * 32 * warp :], m.answers
    for other in range(32):
        joint[other] = m.order.now if members >> other & 1 else 0
    for other in lanes(ALL_LANES & ~members):
        for lane in lanes(members):
            joint[other] = max(joint[other], times[32 * lane + other])
    for lane in lanes(members):
        for other in range(32):
            times[32 * lane + other] = joint[other]
        if m.hands_over:
            m.synchronised[32 * warp + lane] = members
