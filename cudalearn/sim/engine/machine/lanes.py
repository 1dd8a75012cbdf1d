"""Moves lanes between running, waiting to run a block, and being parked before one."""

from cudalearn.sim.engine.machine.state import NOWHERE, Do, Frame, Machine, Step, row
from cudalearn.sim.native.subset import count_lanes, first_lane, inline, lanes


@inline
def send(m: Machine, f: Frame, rank: int, warp: int, mask: int) -> None:
    f.waiting[rank * m.batch_warps + warp] |= mask
    if not f.is_waiting[rank]:
        f.is_waiting[rank] = 1
        f.blocks_waiting += 1
        f.earliest = min(f.earliest, rank)


def take_earliest(m: Machine, f: Frame) -> int:
    """Makes the lanes at the earliest block the running ones, and returns its rank."""
    rank, count, total = f.earliest, 0, 0
    waiting = f.waiting[rank * m.batch_warps :]
    for warp in range(m.warps):
        mask = waiting[warp]
        if mask:
            f.warps[count], f.masks[count], waiting[warp] = warp, mask, 0
            count += 1
            total += count_lanes(mask)
    f.count, f.lanes, f.is_waiting[rank] = count, total, 0
    f.blocks_waiting -= 1
    if not f.blocks_waiting:
        f.earliest = NOWHERE
    while f.blocks_waiting and not f.is_waiting[f.earliest]:
        f.earliest += 1
    return rank


@inline
def first_slot(f: Frame) -> int:
    return 32 * f.warps[0] + first_lane(f.masks[0])


def park(m: Machine, f: Frame, step: Step) -> None:
    parked = f.parked[step.successor * m.batch_warps :]
    for k in range(f.count):
        parked[f.warps[k]] |= f.masks[k]
    f.lanes_parked[step.successor] += f.lanes
    f.at = -1


@inline
def parked_at(m: Machine, f: Frame, leader: int, warp: int) -> int:
    """The lanes of a warp at any meeting of a list."""
    mask = 0
    while leader >= 0:
        mask |= f.parked[f.steps[leader].successor * m.batch_warps + warp]
        leader = f.steps[leader].twin
    return mask


@inline
def resume(m: Machine, f: Frame, step: Step, warp: int, going: int) -> int:
    """Lets those of these lanes go that are parked at this step, and returns them."""
    place = step.successor * m.batch_warps + warp
    mask = f.parked[place] & going
    if mask:
        f.parked[place] ^= mask
        f.lanes_parked[step.successor] -= count_lanes(mask)
        send(m, f, step.successor, warp, mask)
    return mask


def answer(m: Machine, f: Frame, step: Step, warp: int, mask: int) -> None:
    """Gives lanes the results of their meeting, from the machine's answers."""
    first, second = row(m, f, step.rows[0], warp), row(m, f, step.rows[1], warp)
    for lane in lanes(mask):
        other = m.second_answers[lane]
        is_absent = step.kind >= Do.SHUFFLE_INDEX and other < 0
        first[lane], second[lane] = m.answers[lane], step.first_mark - other if is_absent else other
