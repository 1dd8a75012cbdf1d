"""Consecutive blocks of a launch advance together, as one batch."""

from cudalearn.sim.allocation import UNWRITTEN
from cudalearn.sim.checks.patterns import SHARED
from cudalearn.sim.engine.machine.lanes import send
from cudalearn.sim.engine.machine.state import Frame, Machine
from cudalearn.sim.native.subset import WORD, fill


def begin_next(m: Machine, f: Frame) -> bool:
    """Puts the next batch's threads at the kernel's first block, if there is one."""
    m.first_block += m.blocks
    m.blocks = min(m.batch_blocks, m.total_blocks - m.first_block)
    m.warps = m.blocks * m.warps_per_block
    if not m.blocks:
        return False
    for block in range(m.blocks):
        rest, index = m.first_block + block, m.block_index[3 * block :]
        if m.sample:
            rest = m.sample.blocks[rest]
        for axis in range(3):
            index[axis], rest = rest % m.shape[3 + axis], rest // m.shape[3 + axis]
        for k in range(m.warps_per_block):
            warp = block * m.warps_per_block + k
            m.block_of[warp], m.alive[warp] = block, (1 << min(m.block_threads - 32 * k, 32)) - 1
            send(m, f, 0, warp, m.alive[warp])
    _forget_order(m)
    _wipe_scratch(m)
    return True


def _forget_order(m: Machine) -> None:
    order = m.order
    order.now, order.earliest_block_time = 1, 0
    fill(order.block_time, 0, WORD * m.blocks)
    if order.lane_time:
        fill(order.lane_time, 0, WORD * 32 * 32 * m.warps)


def _wipe_scratch(m: Machine) -> None:
    for number in range(m.array_count):
        memory = m.arrays[number].memory
        if memory.pitch:
            size = memory.pitch * (m.blocks if memory.space == SHARED else 32 * m.warps)
            fill(memory.data, UNWRITTEN, size)
            fill(memory.unwritten, 1, size)
            if memory.shadow:
                shadow = memory.shadow
                shadow.latest_read = shadow.latest_atomic = shadow.latest_write = 0
