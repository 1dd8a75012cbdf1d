"""Decides which lanes run next: always those at the earliest block, unless they must wait."""

from cudalearn.sim.engine.machine import access, barriers, batches, loops, sampling, warps
from cudalearn.sim.engine.machine.lanes import park, send, take_earliest
from cudalearn.sim.engine.machine.state import Do, Frame, Happening, Machine, Step, notify
from cudalearn.sim.native.subset import inline, invoke
from cudalearn.sim.records import COUNTERS

_BRANCHES, _DIVERGENT = COUNTERS.index("branches"), COUNTERS.index("divergent_branches")


def run(m: Machine, f: Frame) -> int:
    """Runs until there are events, and returns how many."""
    m.event_count = 0
    while not m.event_count:
        if f.at >= 0:
            f.at += 1
            _step(m, f, f.steps[f.at - 1])
        elif f.blocks_waiting:
            _enter(m, f, take_earliest(m, f))
        else:
            _wake(m, f)
    return m.event_count


@inline
def _step(m: Machine, f: Frame, step: Step) -> None:
    kind = step.kind
    if kind == Do.COMPUTE:
        if invoke(f.code[step.function], m, f, 0):
            notify(m, Happening.CHECK_FAILED, step.number, 0, 0)
    elif kind <= Do.ATOMIC:
        access.perform(m, f, step)
    elif kind == Do.BRANCH:
        _branch(m, f, step)
    elif kind == Do.JUMP:
        _go(m, f, step.successor)
    elif kind == Do.ENTER_LOOP:
        f.streaks[step.loop].lanes = 0
        _go(m, f, step.successor)
    elif kind == Do.REPEAT_LOOP:
        if loops.goes_on(m, f, step):
            _go(m, f, step.successor)
    elif kind == Do.EXIT:
        _exit(m, f)
    elif kind == Do.ASK_PYTHON:
        notify(m, Happening.ASKED, step.number, 0, 0)
    elif kind <= Do.GRID_BARRIER:
        park(m, f, step)
    else:
        warps.arrive(m, f, step)


def _enter(m: Machine, f: Frame, rank: int) -> None:
    f.at = f.first_steps[rank]
    f.warp_runs[rank] += f.count
    f.lane_runs[rank] += f.lanes
    if m.sample and f.is_kernel:
        sampling.enter(m, f, rank)
    m.fuel -= f.count
    if m.fuel < 0:
        notify(m, Happening.OUT_OF_FUEL, f.at, 0, 0)


def _go(m: Machine, f: Frame, rank: int) -> None:
    if rank < f.earliest:
        _enter(m, f, rank)
        return
    for k in range(f.count):
        send(m, f, rank, f.warps[k], f.masks[k])
    f.at = -1


def _branch(m: Machine, f: Frame, step: Step) -> None:
    m.counters[step.counters + _BRANCHES] += f.count
    if step.is_uniform:
        _go(m, f, step.successor if f.uniforms[0] else step.alternative)
        return
    some, others, split = 0, 0, 0
    for k in range(f.count):
        yes, no = f.chosen[k], f.masks[k] ^ f.chosen[k]
        some, others, split = some | yes, others | no, split + ((yes != 0) & (no != 0))
    if not (some and others):
        _go(m, f, step.successor if some else step.alternative)
        return
    m.counters[step.counters + _DIVERGENT] += split
    for k in range(f.count):
        send(m, f, step.successor, f.warps[k], f.chosen[k])
        send(m, f, step.alternative, f.warps[k], f.masks[k] ^ f.chosen[k])
    f.at = -1


def _exit(m: Machine, f: Frame) -> None:
    for k in range(f.count):
        m.alive[f.warps[k]] ^= f.masks[k]
    f.at, k = -1, 0
    # Others may have been waiting for these lanes.
    while f.lanes_at_collectives and f.pauses[k] >= 0:
        step = f.steps[f.pauses[k]]
        if step.kind >= Do.SYNCWARP:
            warps.release(m, f, step)
        k += 1


def _wake(m: Machine, f: Frame) -> None:
    """Nothing can run, so judge the barriers and give the lanes in loops another try."""
    k = 0
    while f.pauses[k] >= 0:
        step = f.steps[f.pauses[k]]
        if step.kind == Do.BARRIER or step.kind == Do.GRID_BARRIER:
            barriers.release(m, f, step)
        k += 1
    if f.first_resting and (f.blocks_waiting or f.resting_version != m.memory_version):
        f.first_resting = 0
        for pause in range(k):
            if f.steps[f.pauses[pause]].kind == Do.REPEAT_LOOP:
                loops.wake(m, f, f.steps[f.pauses[pause]])
    if f.blocks_waiting:
        return
    if f.first_resting:
        notify(m, Happening.STUCK, f.first_resting - 1, f.first_resting_slot, 0)
    elif f.is_kernel and _any_alive(m):
        notify(m, Happening.DEADLOCK, 0, 0, 0)
    elif not (f.is_kernel and batches.begin_next(m, f)):
        notify(m, Happening.FINISHED, 0, 0, 0)


def _any_alive(m: Machine) -> bool:
    alive = 0
    for warp in range(m.warps):
        alive |= m.alive[warp]
    return alive != 0
