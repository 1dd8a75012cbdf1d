"""Block-wide and grid-wide barriers. They are judged only when no lane can run."""

from cudalearn.sim.engine.machine.lanes import answer, parked_at, resume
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
from cudalearn.sim.native.subset import count_lanes, first_lane, lanes
from cudalearn.sim.records import COUNTERS

_BARRIERS = COUNTERS.index("barriers")


def release(m: Machine, f: Frame, leader: Step) -> None:
    """Lets go every block whose living threads have all reached this barrier."""
    total, twin = 0, leader.number
    while twin >= 0:
        total += f.lanes_parked[f.steps[twin].successor]
        twin = f.steps[twin].twin
    is_grid = leader.kind == Do.GRID_BARRIER
    if not total or (is_grid and not _holds_the_grid(m, total)):
        return
    order, passed, earliest = m.order, 0, m.order.now
    for block in range(m.blocks):
        first, arrived, missing = block * m.warps_per_block, 0, 0
        for warp in range(first, first + m.warps_per_block):
            mask = m.arrived[warp] = parked_at(m, f, leader.number, warp)
            arrived += count_lanes(mask)
            missing |= mask ^ m.alive[warp]
        if arrived and not missing:
            _pass(m, f, leader, first, arrived)
            order.block_time[block], passed = order.now, 1
        earliest = min(earliest, order.block_time[block])
    if not passed:
        return
    order.earliest_block_time = earliest
    if is_grid:
        order.grid_time = order.now
    if m.hands_over:
        notify(m, Happening.PASSED_BARRIER, leader.number, 0, order.now)
    advance_time(m)


def _holds_the_grid(m: Machine, arrived: int) -> bool:
    """Threads may have ended, but not a block's first: on a GPU it signals for the block."""
    for block in range(m.blocks):
        if not m.alive[block * m.warps_per_block] & 1:
            return False
    for warp in range(m.warps):
        arrived -= count_lanes(m.alive[warp])
    return arrived == 0


def _pass(m: Machine, f: Frame, leader: Step, first: int, arrived: int) -> None:
    is_short = leader.kind == Do.BARRIER and arrived < m.block_threads
    if is_short and not f.reported[leader.number] & 1:
        f.reported[leader.number] |= 1
        warp = first
        while count_lanes(m.alive[warp]) == 32:
            warp += 1
        ended = 32 * warp + first_lane(~m.alive[warp])
        notify(m, Happening.MISSED_BARRIER, leader.number, ended, arrived)
    if leader.results:
        _count_votes(m, f, first, arrived)
    twin = leader.number
    while twin >= 0:
        step = f.steps[twin]
        # Copies of one line lie in different loops.
        if step.iterations and _holds_all(m, f, step, first):
            _compare_iterations(m, f, step, first)
        for warp in range(first, first + m.warps_per_block):
            mask = resume(m, f, step, warp, m.arrived[warp])
            if step.results:
                answer(m, f, step, warp, mask)
        twin = step.twin
    for warp in range(first, first + m.warps_per_block):
        m.counters[leader.counters + _BARRIERS] += m.arrived[warp] != 0


def _holds_all(m: Machine, f: Frame, step: Step, first: int) -> bool:
    differences = 0
    for warp in range(first, first + m.warps_per_block):
        differences |= f.parked[step.successor * m.batch_warps + warp] ^ m.arrived[warp]
    return differences == 0


def _count_votes(m: Machine, f: Frame, first: int, arrived: int) -> None:
    votes = 0
    for warp in range(first, first + m.warps_per_block):
        for lane in lanes(m.arrived[warp]):
            votes += row(m, f, 0, warp)[lane] != 0
    for lane in range(32):
        m.answers[lane], m.second_answers[lane] = votes, arrived


def _compare_iterations(m: Machine, f: Frame, step: Step, first: int) -> None:
    for number in range(step.operands, step.operands + step.iterations):
        common = -1
        for warp in range(first, first + m.warps_per_block):
            iterations = row(m, f, number, warp)
            for lane in lanes(m.arrived[warp]):
                if common < 0:
                    common = iterations[lane]
                elif iterations[lane] != common and not f.reported[step.number] & 2:
                    f.reported[step.number] |= 2
                    notify(m, Happening.MIXED_ITERATIONS, step.number, 32 * warp + lane, number)
