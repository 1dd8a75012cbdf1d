"""The time of one launch, from a sample of its blocks."""

from collections import Counter, defaultdict
from functools import partial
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
from cudalearn.sim.timing.code import waiting
from cudalearn.sim.timing.code.assembly import Code
from cudalearn.sim.timing.code.unrolling import PARTIAL_UNROLLING
from cudalearn.sim.timing.demands import OF_A_SCHEDULER, OF_THE_GPU, PARTS, Demands
from cudalearn.sim.timing.hardware import SCHEDULERS, measured
from cudalearn.sim.timing.queueing import Queue
from cudalearn.sim.timing.surveying import Survey

_IN_THE_L1_CACHE = ("L1", "shared", "shared atomics")
"""L1 and shared memory are one piece of hardware."""
_STEADY_SERVICE = 0.5
"""A request that finds a part busy waits for half a service, if all services are alike."""
_PROBE = 100.0
_FIGURES = 4


def rounded(number: float) -> float:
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
    """The launch has been accepted, so if the estimate of its registers is too high, it is wrong."""
    fits = (
        occupancy.calculate(SIMULATED, prod(launch.block), registers, launch.shared_bytes)
        for registers in range(code.registers.count, 0, -1)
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
    )


class _Model:
    def __init__(self, launch: Launch, survey: Survey) -> None:
        self.launch, self.survey, self.blocks = launch, survey, prod(launch.grid)
        self.code = code = _code(launch, survey.runs)
        self.fit = _occupancy(launch, code)
        self.demands = demands = _demands(launch, survey, code, self.fit)
        self.waits = waiting.waits_of(code, demands.runs, demands.latency_of)
        slower = waiting.waits_of(code, demands.runs, partial(demands.latency_of, extra=_PROBE))
        columns = [
            np.bincount(code.places, code.column(p), len(code.ranks)) for p in OF_A_SCHEDULER
        ]
        self.service = np.max(columns, axis=0)
        self.lives = self._lives(self.waits.cycles + self.service)
        self.alone = self._mean(self.lives) + measured("start of a block")
        self.round_trips = self._mean(self._lives((slower.cycles - self.waits.cycles) / _PROBE))

    def _lives(self, per_stretch: np.ndarray) -> list[np.ndarray]:
        """For each sampled block, the sum over the stretches that hold its place on the SM.

        A warp that ends early gives its place up, but the block keeps its other resources.
        """
        code, allowed = self.code, self.fit.blocks_allowed_by
        ranks = len(self.launch.program.routines[0].blocks)
        per_rank = np.bincount(code.ranks, per_stretch / code.copies, ranks)
        kept = self.fit.blocks / min(n for name, n in allowed.items() if name != "threads")
        warps = (seen.runs @ per_rank for seen, _ in self.survey.counted)
        return [np.maximum(each.mean(axis=1), kept * each.max(axis=1)) for each in warps]

    def _mean(self, per_block: list[np.ndarray]) -> float:
        parts = zip(self.survey.counted, per_block, strict=True)
        return sum(float(weights @ amounts) for (_, weights), amounts in parts) / self.blocks

    def _queues(self) -> list[Queue]:
        demands, warps = self.demands, self.demands.warps_per_block

        def queue(*parts: str, wait: float = 0) -> Queue:
            cycles, is_common = demands.total(*parts) / self.blocks, parts[0] in OF_THE_GPU
            return Queue(cycles, is_common, wait + _STEADY_SERVICE * cycles / warps, warps)

        busiest = max(map(demands.total, OF_A_SCHEDULER)) / self.blocks
        own = self._mean(self._lives(self.service))
        read, written = demands.bytes_read, demands.bytes_written
        waits = [measured(f"latency of device memory, {way}")[1] for way in ("reading", "copying")]
        wait = np.interp(written / (read + written or 1), [0, 0.5], waits)
        return [
            Queue(busiest, False, _STEADY_SERVICE * own, warps / SCHEDULERS),
            Queue(measured("dispatch of a block"), False, 0, 1),
            queue(*_IN_THE_L1_CACHE),
            queue("constant"),
            queue("link"),
            queue("L2", wait=self.round_trips * measured("latency of L2")[1]),
            queue("device memory", wait=self.round_trips * float(wait)),
            queue("crowded loads", "crowded atomics"),
            queue("host"),
        ]

    def _straggler(self, bulk: float) -> float:
        """When the block that ends last does so, if it has the SM to itself by then."""
        ranks = len(self.launch.program.routines[0].blocks)
        per_stretch = (self.waits.cycles + self.service) / self.code.copies
        per_rank, wave = (
            np.bincount(self.code.ranks, per_stretch, ranks),
            self.demands.residency.wave,
        )
        ends = (
            bulk * np.maximum(seen.blocks - wave, 0) / self.blocks
            + (seen.runs @ per_rank).max(axis=1)
            for seen, _ in self.survey.counted
        )
        return max(float(each.max()) for each in ends)

    def _busy(self) -> dict[str, dict[Site, float]]:
        """For each limit, the cycles that its busiest part takes on each line."""
        found: dict[str, dict[Site, float]] = {}
        for part, limit in PARTS.items():
            sms = 1 if part in OF_THE_GPU else SIMULATED.sms
            lines = {site: cycles / sms for site, cycles in self.demands.lines[part].items()}
            if sum(lines.values()) >= sum(found.get(limit, {}).values()):
                found[limit] = lines
        return found

    def _waiting_lines(self) -> dict[Site, float]:
        lines: defaultdict[Site, float] = defaultdict(float)
        spent = (self.waits.cycles * self.demands.runs).tolist()
        for culprit, cycles in zip(self.waits.culprits, spent, strict=True):
            if culprit is not None:
                lines[culprit.site] += cycles
        for site, cycles in self.demands.lines["issue"].items():
            lines[site] += cycles * SCHEDULERS
        return lines

    def estimate(self) -> LaunchEstimate:
        launch, fit = self.launch, self.fit
        bulk, when_full = queueing.in_waves(self.alone, self._queues(), self.blocks, fit.blocks)
        running = max(bulk, self._straggler(bulk))
        cycles, busy = running + measured("between kernels"), self._busy()
        spent = {limit: sum(lines.values()) for limit, lines in busy.items()}
        idle = self.alone - self._mean(self._lives(self.service))
        spent["latency"] = idle * self.blocks / (fit.blocks * SIMULATED.sms)
        spent["block dispatch"] = measured("dispatch of a block") * self.blocks / SIMULATED.sms
        spent["too few blocks"] = max(running - when_full, 0)
        spent["launch"] = measured("between kernels")
        limits = {limit: round(min(spent[limit] / cycles, 1), 3) for limit in LIMITS}
        busy |= dict.fromkeys(("latency", "too few blocks"), self._waiting_lines())
        seconds = cycles / SIMULATED.clock_hz
        reasons = doubts.about(launch, self.survey, self.demands, seconds)
        low, high = doubts.likely_range(seconds, reasons)
        return LaunchEstimate(
            launch.program.name,
            launch.grid,
            launch.block,
            *map(rounded, (seconds, low, high)),
            limits,
            _costliest(busy, limits),
            scaling.counters(launch, self.survey, self.demands),
            fit,
            self.survey.blocks_run,
            self.survey.skips_iterations,
            any(window.allocation.kind != "device" for window in launch.arrays().values()),
            [reason.text for reason in reasons if reason.text],
        )


def _costliest(busy: dict[str, dict[Site, float]], limits: dict[str, float]) -> dict[Site, float]:
    """A line's share of each limit counts the more, the nearer that limit is to the whole time."""
    found: Counter[Site] = Counter()
    for limit, lines in busy.items():
        whole = sum(lines.values()) or 1
        found.update({site: limits[limit] ** 3 * cycles / whole for site, cycles in lines.items()})  # type: ignore[misc]
    whole = sum(found.values()) or 1
    shares = {site: round(share / whole, 3) for site, share in found.items()}
    ordered = sorted(shares.items(), key=lambda item: (-item[1], item[0].line))
    return {site: share for site, share in ordered if share}


def estimate(launch: Launch) -> LaunchEstimate:
    """Raises `KernelError` for a fault that stops the launch, and `NoEstimateError`."""
    try:
        survey = surveying.survey(launch)
    except surveying.TooMuchWorkError as error:
        raise doubts.refusal(launch, *error.args) from None
    return _Model(launch, survey).estimate()
