"""Which touches of memory a cache answers, from the time since each place was last touched.

A cache that drops what was used least recently keeps a line for as long as it takes to touch a
cacheful of others. That time follows from the gaps between touches of lines (Denning's working
set), so a sample of the blocks is enough to find it.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from cudalearn.sim.engine.sampling import Observation

SECTOR, ATOM, LINE = 0, 1, 2
"""How far a sector's number is shifted to give that of each unit."""
MEMORY_SHIFT = 36
_SHARPNESS = 4
"""Warps drift apart, and real caches are not exact, so a hit fades out around that time."""


@dataclass(frozen=True)
class Touches:
    """Of sectors, with an entry in each array."""

    place: np.ndarray
    """The number of the memory, and below it that of the sector."""
    request: np.ndarray
    access: np.ndarray
    block: np.ndarray
    """Its position in the sample."""
    step: np.ndarray
    progress: np.ndarray
    """How far through its life the block is, from 0 to 1."""
    weight: np.ndarray
    addresses: np.ndarray
    repeats: np.ndarray

    @classmethod
    def of(cls, seen: Observation, unit_weight: int) -> "Touches":
        requests, sectors = seen.requests, seen.sectors
        lives = np.ones(len(seen.blocks))
        np.maximum.at(lives, requests["block"], requests["time"])
        own = np.repeat(np.arange(len(requests)), requests["sectors"])
        return cls(
            requests["memory"][own] << MEMORY_SHIFT | sectors["number"],
            own,
            requests["access"][own],
            requests["block"][own],
            requests["step"][own],
            (requests["time"] / lives[requests["block"]])[own],
            requests["weight"][own] / unit_weight,
            sectors["addresses"],
            sectors["repeats"],
        )

    def __getitem__(self, chosen: np.ndarray) -> "Touches":
        return replace(self, **{f.name: getattr(self, f.name)[chosen] for f in fields(self)})


def gaps(touches: Touches, keys: np.ndarray, times: np.ndarray, stretch: int) -> np.ndarray:
    """The time since the last touch with the same key, or infinity. They come in order.

    Where iterations were skipped, those of one stretch are as close as if none had been.
    """
    if not len(keys):
        return np.zeros(0)
    order = np.argsort(keys, kind="stable")
    later, earlier = order[1:], order[:-1]
    is_new = np.append(True, touches.block[later] != touches.block[earlier])
    is_new[1:] |= keys[later] != keys[earlier]
    # Blocks may run side by side, so a block's first touch is also held against another's first.
    firsts = order[np.maximum.accumulate(np.where(is_new, np.arange(len(keys)), 0))]
    between = np.abs(times[later] - times[earlier])
    between = np.where(
        is_new[1:], np.minimum(between, np.abs(times[later] - times[firsts[:-1]])), between
    )
    if stretch:
        is_close = touches.step[later] - touches.step[earlier] < 4 * stretch
        is_close &= touches.block[later] == touches.block[earlier]
        between = np.where(is_close, between / touches.weight[later], between)
    found = np.full(len(keys), np.inf)
    found[later] = np.where(keys[later] == keys[earlier], between, np.inf)
    return found


def lifetime(line_gaps: np.ndarray, rates: np.ndarray, lines: float) -> float:
    """How long a cache of so many lines keeps one. `rates` are each touch's in a unit of time."""
    order = np.argsort(line_gaps, kind="stable")
    ordered, weights = np.append(0, line_gaps[order]), np.append(0, rates[order])
    touched = np.cumsum(ordered * weights) + ordered * (weights.sum() - np.cumsum(weights))
    return float(np.interp(lines, touched, ordered, right=np.inf))


def miss_chances(found_gaps: np.ndarray, kept_for: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        chances = 1 / (1 + (kept_for / found_gaps) ** _SHARPNESS)
    return np.where(np.isinf(found_gaps), 1.0, chances)
