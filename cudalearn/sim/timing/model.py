"""The time of one launch, from a sample of its blocks."""

from collections import defaultdict
from math import prod

import numpy as np

from cudalearn.sim import occupancy
from cudalearn.sim.engine.sampling import Launch
from cudalearn.sim.estimates import LIMITS, LaunchEstimate
from cudalearn.sim.findings import Site
from cudalearn.sim.geometry import block_slots
from cudalearn.sim.gpus import SIMULATED, WARP_SIZE
from cudalearn.sim.timing import caches, doubts, queueing, scaling, surveying
from cudalearn.sim.timing.analysis import analysis_of
from cudalearn.sim.timing.code.assembly import Code
from cudalearn.sim.timing.code.unrolling import PARTIAL_UNROLLING
from cudalearn.sim.timing.demands import IN_THE_L1_CACHE, OF_A_SCHEDULER, OF_THE_GPU, PARTS, Demands
from cudalearn.sim.timing.hardware import SCHEDULERS, measured
from cudalearn.sim.timing.lifetimes import Lifetimes
from cudalearn.sim.timing.queueing import Queue
from cudalearn.sim.timing.surveying import Survey

_FIGURES = 4


def _rounded(number: float) -> float:
    """Processors may add in different orders, which shows only in the last digits."""
    return float(f"{number:.{_FIGURES}g}")


def _code(launch: Launch, runs: np.ndarray) -> Code:
    analysis = analysis_of(launch.program)
    long_loops = frozenset(
        nest.header.rank
        for nest in analysis.nests
        if runs[nest.latch.rank] >= (PARTIAL_UNROLLING - 1) * runs[nest.door.rank]
    )
    return analysis.code(launch.program, long_loops)


def _occupancy(launch: Launch, code: Code) -> occupancy.Occupancy:
    """The launch has been accepted, so its registers cannot be too many for one block."""
    fits = (
        occupancy.calculate(SIMULATED, prod(launch.block), registers, launch.shared_bytes)
        for registers in range(code.registers.used, 0, -1)
    )
    return next(fit for fit in fits if fit.blocks)


def _demands(launch: Launch, survey: Survey, code: Code, fit: occupancy.Occupancy) -> Demands:
    analysis, runs = analysis_of(launch.program), survey.runs
    shared = fit.blocks * (launch.shared_bytes + SIMULATED.shared_reserved)
    residency = caches.Residency(prod(launch.grid), fit.blocks, shared)
    joined = {access.op for access in code.accesses if access.is_joined}
    seen = survey.spread.seen
    in_global = seen.tallies[:, 0, 0] / np.maximum(seen.tallies[:, :, 0].sum(axis=1), 1e-30)
    return Demands(
        code,
        survey,
        caches.traffic_of(survey, residency, analysis.steering.accesses, joined),
        residency,
        runs[code.ranks] / code.copies,
        runs[np.array([analysis.ranks[op] for op in seen.accesses], int)] * in_global,
        code.local_bytes,
        block_slots(launch.block) // WARP_SIZE,
        analysis.steering.accesses,
    )


def _queues(demands: Demands, lives: Lifetimes) -> list[Queue]:
    blocks, warps = demands.residency.blocks, demands.warps_per_block
    customers = 1 / (lives.in_step + (1 - lives.in_step) / warps)

    def queue(*parts: str, wait: float = 0, servers: int = 1) -> Queue:
        cycles, each = demands.total(*parts) / blocks, max(customers / servers, 1)
        return Queue(cycles, parts[0] in OF_THE_GPU, lives.round_trips * wait + cycles / each, each)

    read, written = demands.bytes_read, demands.bytes_written
    waits = [measured(f"latency of device memory, {way}")[1] for way in ("reading", "copying")]
    return [
        queue(max(OF_A_SCHEDULER, key=demands.total), servers=SCHEDULERS),
        queue(*IN_THE_L1_CACHE),
        queue("constant"),
        queue("link"),
        queue("L2", wait=measured("latency of L2")[1]),
        queue("device memory", wait=np.interp(written / (read + written or 1), [0, 0.5], waits)),
        queue("crowded atomics"),
        queue("host"),
        Queue(measured("dispatch of a block"), False, 0, 1),
    ]


def _busy(demands: Demands) -> dict[str, dict[Site, float]]:
    """For each limit, the cycles that its busiest part takes on each line."""
    found: dict[str, dict[Site, float]] = {}
    for part, limit in PARTS.items():
        sms = 1 if part in OF_THE_GPU else SIMULATED.sms
        lines = {site: cycles / sms for site, cycles in demands.lines[part].items()}
        if sum(lines.values()) >= sum(found.get(limit, {}).values()):
            found[limit] = lines
    return found


def of_survey(launch: Launch, survey: Survey) -> LaunchEstimate:
    code, blocks = _code(launch, survey.runs), prod(launch.grid)
    fit = _occupancy(launch, code)
    demands = _demands(launch, survey, code, fit)
    lives, busy = Lifetimes(demands, fit), _busy(demands)
    bulk, when_full = queueing.in_waves(lives.alone, _queues(demands, lives), blocks, fit.blocks)
    running = max(bulk, lives.last_end(bulk))
    cycles = running + measured("between kernels")
    spent = {limit: sum(lines.values()) for limit, lines in busy.items()} | {
        "latency": lives.idle * blocks / (fit.blocks * SIMULATED.sms),
        "block dispatch": measured("dispatch of a block") * blocks / SIMULATED.sms,
        "too few blocks": max(running - when_full, 0),
        "launch": measured("between kernels"),
    }
    limits = {limit: round(float(min(spent[limit] / cycles, 1)), 3) for limit in LIMITS}
    busy |= dict.fromkeys(("latency", "too few blocks"), lives.lines())
    seconds = cycles / SIMULATED.clock_hz
    reasons = doubts.about(launch, survey, demands, seconds)
    low, high = doubts.likely_range(seconds, reasons)
    return LaunchEstimate(
        launch.program.name,
        launch.grid,
        launch.block,
        _rounded(seconds),
        _rounded(low),
        _rounded(high),
        limits,
        _costliest(busy, limits),
        scaling.counters(launch, survey, demands),
        fit,
        survey.blocks_run,
        survey.skips_iterations,
        any(w.dtype.kind in "cV" for w in launch.arrays().values()),
        [reason.text for reason in reasons if reason.text],
    )


def _costliest(busy: dict[str, dict[Site, float]], limits: dict[str, float]) -> dict[Site, float]:
    """A line's share of each limit counts the more, the nearer that limit is to the whole time."""
    found: defaultdict[Site, float] = defaultdict(float)
    for limit, lines in busy.items():
        weight = limits[limit] ** 3 / (sum(lines.values()) or 1)
        for site, cycles in lines.items():
            found[site] += weight * cycles
    whole = sum(found.values()) or 1
    shares = {site: round(float(share / whole), 3) for site, share in found.items()}
    ordered = sorted(shares.items(), key=lambda item: (-item[1], item[0].line))
    return {site: share for site, share in ordered if share}


def estimate(launch: Launch) -> LaunchEstimate:
    """Raises `KernelError` for a fault that stops the launch, and `NoEstimateError`."""
    try:
        survey = surveying.survey(launch)
    except surveying.TooMuchWorkError as error:
        raise doubts.refusal(launch, *error.args) from None
    return of_survey(launch, survey)
