"""The inner loop of the race check: who last touched each cell of memory, and when.

A record is `time << TAG_BITS | tag`, or 0. Each cell has four sets of records: reads, atomics,
writes of its present value and writes of the value before. A set keeps the two records that are
farthest apart in the thread hierarchy, which is enough to find one that is unordered with any
newcomer when only whole warps and blocks synchronise. Kernels with fences or masked `syncwarp`s
keep the rest too, in linked lists.
"""

import numpy as np
from numba.extending import register_jitable

from cudalearn.sim.compiled_loops import HotLoop

TAG_BITS = 34
TAG_MASK = (1 << TAG_BITS) - 1
READS, ATOMICS, WRITES, OLD_WRITES = range(4)


@register_jitable(_nrt=False)
def _ordered(
    record: int, tag: int, slot: int, floor: int, barrier: int, lane_time: np.ndarray
) -> bool:
    distance, time = (record ^ tag) & TAG_MASK, record >> TAG_BITS
    if distance == 0 or time <= floor:
        return True
    if distance >= 1024:
        return False
    if time <= barrier:
        return True
    return distance < 32 and len(lane_time) > 0 and bool(time <= lane_time[slot, record & 31])


@HotLoop
def track(
    cells: np.ndarray,
    slots: np.ndarray,
    tags: np.ndarray,
    changes: np.ndarray,
    own: int,
    rivals: int,
    stamp: int,
    floor: int,
    block_time: np.ndarray,
    lane_time: np.ndarray,
    rows: np.ndarray,
    pairs: np.ndarray,
    heads: np.ndarray,
    links: np.ndarray,
    suspects: np.ndarray,
) -> int:
    """Files one access in set `own` of each cell, and lists the records it is not ordered after.

    Bit s of `rivals` says whether to look in set s. `stamp` plus a lane's tag is its record.
    `rows[s]` is the first of set s's two rows in `pairs`, or -1 if the kernel never fills it.
    `links[0, 0]` counts the rows of `links` in use.
    Returns how many rows of `suspects` it filled with (position, record, set).
    """
    found, keeps_all, home = 0, heads.shape[1] > 0, rows[own]
    for position in range(len(cells)):
        cell, slot, me = cells[position], slots[position], stamp + tags[position]
        barrier = block_time[tags[position] >> 10]
        new_value = (
            own == WRITES and changes[position] and pairs[home, cell] >> TAG_BITS != me >> TAG_BITS
        )
        for other in range(4 if rivals else 0):
            if not rivals >> other & 1 or (other == own and not new_value):
                continue
            row = rows[other]
            record, member = pairs[row, cell], 0
            link = heads[other, cell] if keeps_all else 0
            while record:
                if not _ordered(record, me, slot, floor, barrier, lane_time) and found < len(
                    suspects
                ):
                    suspects[found, 0], suspects[found, 1], suspects[found, 2] = (
                        position,
                        record,
                        other,
                    )
                    found += 1
                member += 1
                record = pairs[row + 1, cell] if member == 1 else 0
                if not record and link:
                    record, link = links[link, 0], links[link, 1]
        if new_value:
            if pairs[home, cell]:
                old = rows[OLD_WRITES]
                pairs[old, cell], pairs[old + 1, cell] = pairs[home, cell], pairs[home + 1, cell]
                pairs[home + 1, cell] = 0
            pairs[home, cell] = me
            if keeps_all:
                heads[OLD_WRITES, cell] = heads[WRITES, cell]
                heads[READS, cell] = heads[ATOMICS, cell] = heads[WRITES, cell] = 0
            continue
        first = pairs[home, cell]
        if _ordered(first, me, slot, floor, barrier, lane_time):
            pairs[home, cell] = me
            continue
        second = pairs[home + 1, cell]
        if _ordered(second, me, slot, floor, barrier, lane_time):
            pairs[home + 1, cell] = me
            continue
        if (first ^ me) & TAG_MASK > (first ^ second) & TAG_MASK:
            pairs[home + 1, cell], me = me, second
        if keeps_all:
            link = links[0, 0] = links[0, 0] + 1
            links[link, 0], links[link, 1] = me, heads[own, cell]
            heads[own, cell] = link
    return found
