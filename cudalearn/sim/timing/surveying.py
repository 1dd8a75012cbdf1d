"""Chooses which blocks of a launch to run, and how many of their loops' iterations.

Blocks from all over the grid show what an average block does. A box of neighbouring blocks shows
what they share in the L2 cache. Sizes follow from counts of work, never from a clock, so that a
launch gets the same sample on every machine.
"""

from dataclasses import dataclass
from math import isqrt, prod
from typing import NamedTuple

import numpy as np

from cudalearn.sim.engine.sampling import Launch, Observation, observe
from cudalearn.sim.findings import KernelError
from cudalearn.sim.geometry import block_slots
from cudalearn.sim.gpus import SIMULATED
from cudalearn.sim.ir.thinning import Thinned
from cudalearn.sim.occupancy import resident_blocks
from cudalearn.sim.records import Dim3
from cudalearn.sim.timing.analysis import analysis_of

_WORK, _SECTORS = 2**21, 2**19
"""For one set of blocks: about a third of a second's work."""
_SPARE_SECTORS = 33
"""A sample stops noting when it has no room for a whole request."""
_WORK_IF_UNEVEN, _MOST_WORK = 2**24, 2**26
_FEWEST_BLOCKS, _MOST_BLOCKS, _MOST_COUNTS = 8, 2**12, 2**22
_STRETCHES = (0, 32, 8)
"""The versions to try: whole loops, and then ever thinner ones."""
_EVEN_ENOUGH = 0.02
_GOLDEN_RATIO = 0x9E3779B97F4A7C15
_TALLEST_BOX = 32


class TooMuchWorkError(Exception):
    """Even the smallest sample would take too long."""


class Weighted(NamedTuple):
    seen: Observation
    weights: np.ndarray
    """How many blocks of the launch each stands for."""


@dataclass(frozen=True)
class Survey:
    counted: list[Weighted]
    """Together they stand for the launch."""
    spread: Weighted
    box: Weighted
    stretch: int
    """Of the thinned loops, or 0 if no iteration was skipped."""

    @property
    def blocks_run(self) -> int:
        return sum(len(part.weights) for part in self.counted)

    @property
    def skips_iterations(self) -> bool:
        seen = self.spread.seen
        return bool(self.stretch) and bool((seen.runs.sum(axis=(0, 1)) > seen.real_runs).any())

    @property
    def runs(self) -> np.ndarray:
        """Of each block of the program, by all the launch's warps."""
        return np.sum([weights @ seen.runs.sum(axis=1) for seen, weights in self.counted], axis=0)


def blocks_wait(launch: Launch) -> bool:
    return bool(launch.program.features & {"polling", "grid barrier"})


def _power_of_two(most: float) -> int:
    return 1 << max(int(most), 1).bit_length() - 1


def _scattered(total: int, count: int) -> np.ndarray:
    """The first and the last block, which often differ, and others at steps of the golden ratio."""
    inner = (1 + ((k * _GOLDEN_RATIO % 2**64) * (total - 2) >> 64) for k in range(1, count - 1))
    return np.array([*dict.fromkeys(inner), 0, total - 1])


def _with_ends(total: int, count: int) -> np.ndarray:
    return np.array([*[(total - 2) / (count - 2)] * (count - 2), 1, 1])


def _box(grid: Dim3, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Blocks in the middle of the grid, and their weights.

    On each axis, the box's first half stands for the start of the grid, where nothing has been
    fetched yet, and its second half for all the rest.
    """
    sides = [1, 1, 1]
    for limit in (min(_TALLEST_BOX, isqrt(count)), count):
        while growing := [
            axis
            for axis in range(3)
            if sides[axis] < min(grid[axis], limit) and 2 * prod(sides) <= count
        ]:
            axis = min(growing, key=sides.__getitem__) if limit < count else growing[0]
            sides[axis] = min(2 * sides[axis], grid[axis])
    blocks, weights, pitch = np.zeros(1, np.int64), np.ones(1), 1
    for extent, side in zip(grid, sides, strict=True):
        places = (extent - side) // 2 // side * side + np.arange(side)
        along = np.where(np.arange(side) < side // 2, 1, (extent - side // 2) / (side - side // 2))
        blocks = np.add.outer(places * pitch, blocks).ravel()
        weights, pitch = np.outer(along, weights).ravel(), pitch * extent
    return blocks, weights


def unevenness(parts: list[Weighted], total: int) -> float:
    """The relative standard error of the work that they give for the whole launch."""
    work = np.concatenate([seen.runs.sum(axis=(1, 2))[weights > 1] for seen, weights in parts])
    if len(work) < 2:
        return 0.0
    return float(work.std() / work.mean() * np.sqrt((1 - len(work) / total) / len(work)))


class _Surveyor:
    def __init__(self, launch: Launch, version: Thinned, is_last: bool) -> None:
        self.launch, self.version, self.is_last = launch, version, is_last
        self.total = prod(launch.grid)
        counts = block_slots(launch.block) // 32 * len(launch.program.routines[0].blocks)
        self.most_at_once = max(_MOST_COUNTS // counts, _FEWEST_BLOCKS)
        self.work_left = _MOST_WORK

    def _observe(self, blocks: np.ndarray, room: int, work: int) -> Observation:
        most = self.work_left if self.is_last else work
        seen = observe(self.launch, self.version, blocks, room, most)
        self.work_left -= seen.work
        # With iterations or earlier blocks left out, a fault may be the sample's own.
        if seen.fault and not self.version.weights:
            raise KernelError(seen.fault)
        if not seen.is_whole:
            raise TooMuchWorkError(seen.fault)
        return seen

    def _set(self, blocks: np.ndarray, weights: np.ndarray) -> Weighted:
        return Weighted(self._observe(blocks, 4 * _SECTORS, 8 * _WORK), weights)

    def _first_blocks(self, count: int) -> Survey:
        first = self._set(np.arange(count), np.full(count, self.total / count))
        return self._survey([first], first, first)

    def _survey(self, counted: list[Weighted], spread: Weighted, box: Weighted) -> Survey:
        return Survey(counted, spread, box, self.version.stretch)

    def _census(self, count: int) -> list[Weighted]:
        """Many more blocks, of which only the runs are counted."""
        if count < self.total:
            blocks = _scattered(self.total, count)
            weights = _with_ends(self.total, len(blocks))
        else:
            blocks, weights = np.arange(self.total), np.ones(self.total)
        cuts = range(self.most_at_once, len(blocks), self.most_at_once)
        return [
            Weighted(self._observe(some, 0, 2 * _WORK_IF_UNEVEN), theirs)
            for some, theirs in zip(np.split(blocks, cuts), np.split(weights, cuts), strict=True)
        ]

    def survey(self) -> Survey:
        launch, total = self.launch, self.total
        at_once = resident_blocks(SIMULATED, prod(launch.block), launch.shared_bytes)
        if total == 1 or (blocks_wait(launch) and total <= at_once):
            return self._first_blocks(total)
        first = np.array([0 if blocks_wait(launch) else total // 2])
        # A short stretch begins with misses that a long one would spread out, so blocks go first.
        fewest = 1 if self.version.stretch else _FEWEST_BLOCKS
        pilot = self._observe(first, _SECTORS, _WORK // fewest)
        count = min(_WORK / pilot.work, _SECTORS / (len(pilot.sectors) + _SPARE_SECTORS))
        if count < fewest and not self.is_last:
            raise TooMuchWorkError(None)
        if pilot.work > _MOST_WORK / (4 * _FEWEST_BLOCKS):
            alone = Weighted(pilot, np.array([float(total)]))
            return self._survey([alone], alone, alone)
        count = max(_power_of_two(min(count, _MOST_BLOCKS, self.most_at_once)), 4)
        if total <= 2 * count or blocks_wait(launch):
            return self._first_blocks(total if total <= 2 * count else count)
        blocks = _scattered(total, count)
        spread = self._set(blocks, _with_ends(total, len(blocks)))
        box, counted = self._set(*_box(launch.grid, count)), [spread]
        is_uneven = unevenness(counted, total) > _EVEN_ENOUGH
        if is_uneven or analysis_of(launch.program).data_decides_lengths:
            more = _WORK_IF_UNEVEN * len(blocks) / spread.seen.work
            if more >= 2 * count:
                counted = self._census(min(total if total <= more else _power_of_two(more), 2**17))
        return self._survey(counted, spread, box)


def survey(launch: Launch) -> Survey:
    """Raises `KernelError` for a fault that would stop the launch too."""
    analysis = analysis_of(launch.program)
    can_thin = any(nest.count for nest in analysis.nests)
    for stretch in _STRETCHES[:-1] if can_thin else ():
        try:
            return _Surveyor(launch, analysis.thinned(launch.program, stretch), False).survey()
        except TooMuchWorkError:
            continue
    version = analysis.thinned(launch.program, _STRETCHES[-1] * can_thin)
    return _Surveyor(launch, version, True).survey()
