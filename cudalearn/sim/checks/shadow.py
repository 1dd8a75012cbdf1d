"""The inner loop of the race check: who last touched each cell of memory, and when.

A record holds a time, an instruction and a thread's tag, from the top bits down, or is 0. Each cell
has four sets of records: reads, atomics, writes of its present value and writes of the value
before. A set keeps the two records that are farthest apart in the thread hierarchy, which is enough
to find one that is unordered with any newcomer when only whole warps and blocks synchronise.
Kernels with fences or masked `syncwarp`s keep the rest too, in linked lists.

Time starts at 1 in each batch, and moves on at whatever orders threads.
"""

from cudalearn.sim.checks.patterns import ATOMIC, LOAD, STORE, Pattern
from cudalearn.sim.geometry import THREAD_BITS
from cudalearn.sim.native.subset import Span, Struct, inline, struct


@struct
class Shadow(Struct):
    """A set is a row of first records, one of second records, and one of the heads of lists."""

    cells: int
    cell_shift: int
    is_shared: int
    reads: Span[int]
    atomics: Span[int]
    writes: Span[int]
    old_writes: Span[int]
    latest_read: int
    latest_atomic: int
    latest_write: int


@struct
class Suspect(Struct):
    """A record that a thread's access is not ordered after."""

    slot: int
    shift: int
    """Bytes from the thread's address."""
    record: int
    kind: int


@struct
class Order(Struct):
    """What the threads of a batch know of each other's past."""

    now: int
    time_shift: int
    tag_mask: int
    grid_time: int
    block_time: Span[int]
    """Each block's threads have seen all that the block did up to this time."""
    earliest_block_time: int
    lane_time: Span[int]
    """Slot s has seen what lane k of its warp did up to time [32 s + k]."""
    keeps_all: int
    links: Span[int]
    """Pairs of a record and the next link, counted from 1."""
    links_used: int
    links_room: int
    suspects: Span[Suspect]
    """The first is kept for a store that clashes with the same store by another thread."""
    suspects_found: int
    suspects_room: int
    # Of the request that is being filed:
    first_slot: int
    shift: int
    before_grid_barrier: int
    before_barrier: int
    """Records below these are from before the barrier."""


@inline
def _is_ordered(order: Order, shadow: Shadow, record: int, me: int) -> bool:
    if record < order.before_grid_barrier:
        return True
    distance = (record ^ me) & order.tag_mask
    if distance >= 1 << THREAD_BITS:
        # In shared memory, it is what a block of an earlier batch left behind.
        return shadow.is_shared != 0
    if record < order.before_barrier or distance == 0:
        return True
    if distance >= 32 or not order.lane_time:
        return False
    slot = order.first_slot + (me & 31)
    return record >> order.time_shift <= order.lane_time[32 * slot + (record & 31)]


def _suspect(order: Order, record: int, me: int, kind: int) -> None:
    if record ^ me <= order.tag_mask and not order.suspects[0].record:
        suspect = order.suspects[0]
    elif record ^ me > order.tag_mask and order.suspects_found < order.suspects_room:
        order.suspects_found += 1
        suspect = order.suspects[order.suspects_found]
    else:
        return
    suspect.slot, suspect.shift = order.first_slot + (me & 31), order.shift
    suspect.record, suspect.kind = record, kind


def _look_through(order: Order, shadow: Shadow, records: Span[int], me: int, kind: int) -> None:
    """`records` starts at the cell."""
    record, second = records[0], records[shadow.cells]
    link = records[2 * shadow.cells] if order.keeps_all else 0
    while record:
        if not _is_ordered(order, shadow, record, me):
            _suspect(order, record, me, kind)
        record, second = second, 0
        if not record and link:
            record, link = order.links[2 * link], order.links[2 * link + 1]


@inline
def _look_at(order: Order, shadow: Shadow, records: Span[int], me: int, kind: int) -> None:
    first = records[0]
    if first and (
        order.keeps_all or records[shadow.cells] or not _is_ordered(order, shadow, first, me)
    ):
        _look_through(order, shadow, records, me, kind)


@inline
def _join(order: Order, shadow: Shadow, records: Span[int], me: int) -> None:
    first = records[0]
    if _is_ordered(order, shadow, first, me):
        records[0] = me
        return
    second = records[shadow.cells]
    if _is_ordered(order, shadow, second, me):
        records[shadow.cells] = me
        return
    if (first ^ me) & order.tag_mask > (first ^ second) & order.tag_mask:
        records[shadow.cells], me = me, second
    if order.keeps_all:
        link = order.links_used = order.links_used + 1
        order.links[2 * link], order.links[2 * link + 1] = me, records[2 * shadow.cells]
        records[2 * shadow.cells] = link


@inline
def _file_store(order: Order, shadow: Shadow, cell: int, me: int, is_new_value: int) -> None:
    writes, old, cells = shadow.writes[cell:], shadow.old_writes[cell:], shadow.cells
    if not writes[0]:
        writes[0] = me
    elif is_new_value:
        _look_at(order, shadow, writes, me, STORE)
        _look_at(order, shadow, old, me, STORE)
        old[0], old[cells], writes[0], writes[cells] = writes[0], writes[cells], me, 0
        if order.keeps_all:
            old[2 * cells], writes[2 * cells] = writes[2 * cells], 0
    else:
        _look_at(order, shadow, old, me, STORE)
        _join(order, shadow, writes, me)
    if is_new_value and order.keeps_all:
        if shadow.reads:
            shadow.reads[2 * cells + cell] = 0
        if shadow.atomics:
            shadow.atomics[2 * cells + cell] = 0


@inline
def _is_past(record: int, me: int, before: int, other_batch: int) -> int:
    """Whether no thread can race with it any more. Then the rest of its set is past too."""
    return (record < before) | ((record ^ me) & other_batch != 0)


@inline
def _is_clear(records: Span[int], cells: int, me: int, before: int, other: int, tags: int) -> bool:
    """Whether a set is past, or has only this thread's own record."""
    if _is_past(records[0], me, before, other):
        return True
    return not (records[0] ^ me) & tags and _is_past(records[cells], me, before, other) != 0


@inline
def _file_unopposed(
    order: Order, shadow: Shadow, kind: int, pattern: Pattern, start: int, stamp: int, rivals: int
) -> int:
    """The usual case, in which a record replaces a past one. Returns how many lanes it took."""
    before = order.before_barrier if shadow.is_shared else order.before_grid_barrier
    tags, cells, shift = order.tag_mask, shadow.cells, shadow.cell_shift
    other = tags & -1 << THREAD_BITS if shadow.is_shared else 0
    own = shadow.reads if kind == LOAD else shadow.writes if kind == STORE else shadow.atomics
    for k in range(pattern.count):
        me, cell = stamp + pattern.lanes[k], (start + pattern.offsets[k]) >> shift
        if not _is_past(own[cell], me, before, other):
            return k
        if rivals:
            if rivals >> LOAD & 1 and not _is_clear(
                shadow.reads[cell:], cells, me, before, other, tags
            ):
                return k
            if rivals >> STORE & 1 and not _is_clear(
                shadow.writes[cell:], cells, me, before, other, tags
            ):
                return k
        own[cell] = me
    return pattern.count


def _file_one(
    order: Order, shadow: Shadow, kind: int, cell: int, me: int, rivals: int, is_new_value: int
) -> None:
    if rivals >> LOAD & 1:
        _look_at(order, shadow, shadow.reads[cell:], me, LOAD)
    if rivals >> ATOMIC & 1:
        _look_at(order, shadow, shadow.atomics[cell:], me, ATOMIC)
    if rivals >> STORE & 1:
        _look_at(order, shadow, shadow.writes[cell:], me, STORE)
    if kind == STORE:
        _file_store(order, shadow, cell, me, is_new_value)
    else:
        own = shadow.reads if kind == LOAD else shadow.atomics
        _join(order, shadow, own[cell:], me)


def file(
    order: Order, shadow: Shadow, kind: int, pattern: Pattern, start: int, stamp: int, changed: int
) -> None:
    """Files one cell for each lane, and lists the records that it is not ordered after.

    `stamp` plus a lane is its record. `changed` has the lanes that stored a new value.
    """
    settled = order.earliest_block_time if shadow.is_shared else order.grid_time
    # The other kinds of access that this memory has had since.
    rivals = (shadow.latest_read > settled) << LOAD | (shadow.latest_write > settled) << STORE
    rivals = (rivals | (shadow.latest_atomic > settled) << ATOMIC) & ~(1 << kind)
    done = 0
    if not rivals and not order.keeps_all:
        done = _file_unopposed(order, shadow, kind, pattern, start, stamp, 0)
    elif not (rivals >> ATOMIC or order.keeps_all):
        done = _file_unopposed(order, shadow, kind, pattern, start, stamp, rivals)
    for k in range(done, pattern.count):
        lane, cell = pattern.lanes[k], (start + pattern.offsets[k]) >> shadow.cell_shift
        _file_one(order, shadow, kind, cell, stamp + lane, rivals, changed >> lane & 1)
    if kind == LOAD:
        shadow.latest_read = order.now
    elif kind == STORE:
        shadow.latest_write = order.now
    else:
        shadow.latest_atomic = order.now
