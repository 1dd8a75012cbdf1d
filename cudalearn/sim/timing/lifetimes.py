"""How long a block would live on an SM of its own, and what it would wait for."""

from collections import defaultdict
from functools import partial

import numpy as np

from cudalearn.sim.findings import Site
from cudalearn.sim.occupancy import Occupancy
from cudalearn.sim.timing.code import waiting
from cudalearn.sim.timing.demands import IN_THE_L1_CACHE, OF_A_SCHEDULER, Demands
from cudalearn.sim.timing.hardware import SCHEDULERS, measured

_PROBE = 100.0


class Lifetimes:
    """In cycles, and for an average block."""

    def __init__(self, demands: Demands, fit: Occupancy) -> None:
        self.demands, self._fit = demands, fit
        code, runs = demands.code, demands.runs
        units = (np.bincount(code.places, code.column(unit), len(runs)) for unit in OF_A_SCHEDULER)
        self._service = np.max([*units, demands.passes], axis=0)
        self._waits = waiting.waits_of(code, runs, demands.latency_of)
        near, slow = (
            waiting.waits_of(code, runs, partial(demands.latency_of, beyond=cycles)).cycles
            for cycles in (None, _PROBE)
        )
        self.round_trips = self._mean((slow - self._waits.cycles) / _PROBE)
        """How often it waits for what lies beyond the SM."""
        has_barriers = any(value.name == "barrier" for value in code.values)
        self.in_step = 1 if has_barriers else 1 / max(1, self.round_trips)
        """How far its warps move as one. They start together, and barriers keep them so."""
        self.idle = self._mean(self._waits.cycles) + measured("start of a block")
        # Warps that are in step want the same part at once, and the last waits for all the others.
        parts = [(unit,) for unit in OF_A_SCHEDULER] + [IN_THE_L1_CACHE]
        busiest = max(demands.total(*part) for part in parts) / demands.residency.blocks
        crowding = self.in_step * max(busiest - self._mean(near + self._service), 0)
        self.alone = self.idle + self._mean(self._service) + crowding

    def _of_warps(self, per_stretch: np.ndarray) -> list[np.ndarray]:
        """The sum over all that each runs, by set, block and warp."""
        code, counted = self.demands.code, self.demands.survey.counted
        per_rank = np.bincount(code.ranks, per_stretch / code.copies, counted[0].seen.runs.shape[2])
        return [seen.runs @ per_rank for seen, _ in counted]

    def _mean(self, per_stretch: np.ndarray) -> float:
        """A warp that ends early gives up its place, but the block keeps its other resources."""
        others = (n for name, n in self._fit.blocks_allowed_by.items() if name != "threads")
        kept, total = self._fit.blocks / min(others), 0.0
        for warps, (_, weights) in zip(
            self._of_warps(per_stretch), self.demands.survey.counted, strict=True
        ):
            total += weights @ np.maximum(warps.mean(axis=1), kept * warps.max(axis=1))
        return total / self.demands.residency.blocks

    def last_end(self, bulk: float) -> float:
        """Of any block, if blocks start at an even pace until `bulk` and the slowest runs alone."""
        residency, counted = self.demands.residency, self.demands.survey.counted
        lives = self._of_warps(self._waits.cycles + self._service)
        starts = (
            np.maximum(seen.blocks - residency.wave, 0) / residency.blocks for seen, _ in counted
        )
        pairs = zip(starts, lives, strict=True)
        return max(float((bulk * start + warps.max(axis=1)).max()) for start, warps in pairs)

    def lines(self) -> dict[Site, float]:
        """The cycles that all warps spend on each, or waiting for it."""
        found: defaultdict[Site, float] = defaultdict(float)
        spent = (self._waits.cycles * self.demands.runs).tolist()
        for culprit, cycles in zip(self._waits.culprits, spent, strict=True):
            if culprit is not None:
                found[culprit.site] += cycles
        for site, cycles in self.demands.lines["issue"].items():
            found[site] += cycles * SCHEDULERS
        return found
