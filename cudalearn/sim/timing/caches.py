"""What each access to global memory asks of the L2 cache and of device memory, after reuse."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cudalearn.sim.gpus import SECTOR_BYTES, SIMULATED
from cudalearn.sim.ir.program import Op
from cudalearn.sim.ir.thinning import UNIT_WEIGHT
from cudalearn.sim.timing import crowding, hardware, reuse
from cudalearn.sim.timing.hardware import ATOM_BYTES, LINE_BYTES, measured
from cudalearn.sim.timing.reuse import ATOM, LINE, MEMORY_SHIFT, Touches
from cudalearn.sim.timing.surveying import Survey, Weighted

_SM_SHIFT = 48
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Traffic(NamedTuple):
    """Each has an entry for every access, which is for one of its requests."""

    leaves_l1: np.ndarray
    leaves_l2: np.ndarray
    """The chance that the warp has to wait for the level beyond."""
    l2_cycles: np.ndarray
    link_cycles: np.ndarray
    """Of one SM, while all SMs use L2 or while it does so alone."""
    bytes_read: np.ndarray
    bytes_written: np.ndarray
    line_cycles: np.ndarray
    """These three are of device memory, where a line takes a while however little is used."""
    host_bytes: np.ndarray
    crowded_cycles: np.ndarray
    """Of the place in L2 where most atomics meet."""


@dataclass(frozen=True)
class Residency:
    """How a launch's blocks share the GPU."""

    blocks: int
    per_sm: int
    shared_bytes: int
    """That those on one SM take."""

    @property
    def wave(self) -> int:
        return min(self.blocks, self.per_sm * SIMULATED.sms)

    @property
    def together(self) -> int:
        """The blocks that the busiest SM holds."""
        return -(-self.wave // SIMULATED.sms)

    @property
    def l1_bytes(self) -> int:
        return hardware.L1_AND_SHARED_BYTES - self.shared_bytes


class _Accesses:
    """The touches of a set of blocks, and sums over them for each access."""

    def __init__(self, part: Weighted) -> None:
        self.seen, self.block_weights = part
        self.touches = Touches.of(self.seen, UNIT_WEIGHT)
        self.ops, requests = self.seen.accesses, self.seen.requests
        self._weights = requests["weight"] / UNIT_WEIGHT * self.block_weights[requests["block"]]
        self.requests = np.bincount(requests["access"], self._weights, len(self.ops))
        kinds = np.array([crowding.kind_of(op) for op in self.ops] or [""])
        self.kinds = {kind: kinds == kind for kind in ("load", "store", "atomic")}

    def weights(self, touches: Touches) -> np.ndarray:
        return touches.weight * self.block_weights[touches.block]

    def per_request(self, touches: Touches, amounts: np.ndarray) -> np.ndarray:
        totals = np.bincount(touches.access, amounts * self.weights(touches), len(self.ops))
        return totals / np.maximum(self.requests, 1e-30)

    def chance_of_waiting(self, touches: Touches, misses: np.ndarray) -> np.ndarray:
        """A block's warps make an access at about the same time, so a miss by one holds up all."""
        requests = self.seen.requests
        steps, own = np.unique(requests["block"] << 32 | requests["step"], return_inverse=True)
        in_block, in_warp = np.zeros(len(steps)), np.zeros(len(requests))
        np.maximum.at(in_warp, touches.request, misses)
        np.maximum.at(in_block, own, in_warp)
        totals = np.bincount(requests["access"], in_block[own] * self._weights, len(self.ops))
        return totals / np.maximum(self.requests, 1e-30)


def _l1_misses(spread: _Accesses, residency: Residency, stretch: int) -> np.ndarray:
    """The sampled blocks stand for those that one SM runs, which lie far apart in the grid too."""
    count, on_one_sm = len(spread.seen.blocks), -(-residency.blocks // SIMULATED.sms)
    sms, together = -(-count // on_one_sm), residency.together
    is_cached = np.array([op.name != "atomic" and not op.detail.is_volatile for op in spread.ops])
    (chosen,) = np.nonzero(is_cached[spread.touches.access])
    touches = spread.touches[chosen]
    turn, sm = np.divmod(touches.block, sms)
    times = turn // together + touches.progress
    order = np.argsort(times, kind="stable")
    touches, times, keys = touches[order], times[order], (sm << _SM_SHIFT | touches.place)[order]
    line_gaps = np.minimum(reuse.gaps(touches, keys >> LINE, times, stretch), on_one_sm / together)
    kept_for = reuse.lifetime(
        line_gaps, touches.weight * together / count, residency.l1_bytes / LINE_BYTES
    )
    chances = reuse.miss_chances(reuse.gaps(touches, keys, times, stretch), kept_for)
    misses = np.ones(len(spread.touches.place))
    misses[chosen[order]] = np.where(spread.kinds["load"][touches.access], chances, 1)
    return misses * ~_are_merged(spread)


def _are_merged(spread: _Accesses) -> np.ndarray:
    """Stores that go to L2 together with the store just before, to the same few lines."""
    touches, most = spread.touches, measured("lines of stores that an SM merges") * LINE_BYTES
    is_narrow = spread.seen.requests["sectors"][touches.request] * SECTOR_BYTES <= most
    (chosen,) = np.nonzero(spread.kinds["store"][touches.access] & is_narrow)
    stores, found = touches[chosen], np.zeros(len(is_narrow), bool)
    found[chosen] = (
        reuse.gaps(stores, stores.block << _SM_SHIFT | stores.place, stores.step, 0) == 1
    )
    return found


def _lines_of(touches: Touches) -> tuple[np.ndarray, np.ndarray]:
    """Each request's first touch of each line, and for each touch the number of that."""
    keys = touches.request << MEMORY_SHIFT | (touches.place >> LINE) % 2 ** (MEMORY_SHIFT - LINE)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _once_a_line(touches: Touches, chances: np.ndarray) -> np.ndarray:
    """A request that needs several sectors of a line gets them in one go."""
    found, (first, own) = np.zeros(len(chances)), _lines_of(touches)
    np.maximum.at(found, first[own], chances)
    return found


def _l2_cycles(spread: _Accesses, misses: np.ndarray) -> list[np.ndarray]:
    """A request goes to L2 line by line, and a line costs more the more of its sectors go."""
    touches = spread.touches
    first, own = _lines_of(touches)
    lines, sectors = touches[first], np.bincount(own, misses)
    found = []
    for who in ("every SM", "few SMs"):
        cycles = np.zeros(len(sectors))
        for kind, is_of_kind in spread.kinds.items():
            costs = [0, *measured(f"{kind} of 1, 2 and 4 sectors in L2, {who}")]
            cycles += is_of_kind[lines.access] * np.interp(sectors, [0, 1, 2, 4], costs)
        found.append(spread.per_request(lines, cycles))
    return found


class _Level2:
    """The L2 cache as a box of blocks sees it. A unit of time is a wave of blocks."""

    def __init__(
        self,
        box: _Accesses,
        spread: _Accesses,
        residency: Residency,
        stretch: int,
        steered: set[Op],
    ) -> None:
        self.box, self.stretch = box, stretch
        self.duration = residency.blocks / residency.wave
        self.touches = touches = box.touches[np.argsort(box.touches.block, kind="stable")]
        waves = (box.seen.blocks - box.seen.blocks[0]) // residency.wave
        self.times = waves[touches.block] + touches.progress
        self.is_random = np.array([op in steered for op in box.ops])[touches.access]
        self.spans = _spans(np.concatenate([touches.place, spread.touches.place]))
        everything = np.ones(len(self.times), bool)
        line_gaps = self._gaps(everything, LINE)
        lines = measured("bytes that L2 holds") / LINE_BYTES
        self.kept_for = reuse.lifetime(line_gaps, box.weights(touches) / self.duration, lines)

    def _gaps(self, chosen: np.ndarray, unit: int) -> np.ndarray:
        """A place that the box sees first was last touched one sweep of its array ago.

        If there is only one sweep, that was in the launch before: estimates are for a warm cache.
        """
        touches = self.touches[chosen]
        gaps = reuse.gaps(touches, touches.place >> unit, self.times[chosen], self.stretch)
        (new,) = np.nonzero(np.isinf(gaps))
        memories = touches.place[new] >> MEMORY_SHIFT
        counts = np.bincount(memories, self.box.weights(touches)[new], len(self.spans))
        sweeps = counts[memories] / np.ceil(self.spans[memories] / 2**unit)
        luck = -np.log(1 - (1 + np.arange(len(new))) * _GOLDEN_RATIO % 1)
        share = np.where(self.is_random[chosen][new], luck, 1) / sweeps
        gaps[new] = self.duration * np.minimum(share, 1)
        return gaps

    def misses(self, chosen: np.ndarray, unit: int) -> np.ndarray:
        """As if only the chosen touches were made. The others get 0."""
        found = np.zeros(len(chosen))
        found[chosen] = reuse.miss_chances(self._gaps(chosen, unit), self.kept_for)
        return found

    def _are_partial(self, stores: np.ndarray, evictions: np.ndarray) -> np.ndarray:
        """Whether a sector leaves the cache with bytes that no store has filled."""
        sizes = np.array([op.detail.size for op in self.box.ops])[self.touches.access]
        _, own = np.unique(self.touches.place[stores], return_inverse=True)
        filled = np.bincount(own, (sizes * self.touches.addresses)[stores])
        found = np.zeros(len(stores), bool)
        found[stores] = (filled < SECTOR_BYTES * np.bincount(own, evictions[stores]).round())[own]
        return found

    def traffic(self) -> list[np.ndarray]:
        box, touches = self.box, self.touches
        loads, stores = (box.kinds[kind][touches.access] for kind in ("load", "store"))
        written = self.misses(~loads, reuse.SECTOR)
        # A sector that is only partly written has to be read as well.
        needs_data = ~stores | self._are_partial(stores, written)
        fetched = self.misses(np.ones(len(loads), bool), ATOM) * needs_data
        fetched = np.where(
            self.is_random & stores, np.maximum(fetched, written * needs_data), fetched
        )
        opened = _once_a_line(touches, fetched)
        costs = [measured(f"line of device memory, {way}") for way in ("in order", "at random")]
        cycles = opened * np.where(self.is_random, costs[1], costs[0])
        # Sectors that are written in order leave together, and scattered ones each by itself.
        closed = np.where(self.is_random, _once_a_line(touches, written), self.misses(~loads, LINE))
        cycles += closed * measured("line of device memory, written")
        in_device = ~_on_host(box)[touches.place >> MEMORY_SHIFT]
        amounts = fetched * ATOM_BYTES, written * SECTOR_BYTES, cycles
        return [
            box.chance_of_waiting(touches, fetched),
            *(box.per_request(touches, amount * in_device) for amount in amounts),
        ]


def _on_host(part: _Accesses) -> np.ndarray:
    return np.array([each.kind in ("mapped", "pinned") for each in part.seen.allocations])


def _spans(places: np.ndarray) -> np.ndarray:
    """For each memory, the sectors from the first that was touched to the last."""
    memories = places >> MEMORY_SHIFT
    each = (places[memories == memory] for memory in range(memories.max() + 1))
    return np.array([np.ptp(own) + 1 if len(own) else 1 for own in each])


def traffic_of(survey: Survey, residency: Residency, steered: set[Op], joined: set[Op]) -> Traffic:
    """`steered` has the accesses whose addresses come from data, and `joined` is for `crowding`."""
    spread = _Accesses(survey.spread)
    nothing = np.zeros(len(spread.ops))
    if not len(spread.seen.requests):
        return Traffic(*[nothing] * len(Traffic._fields))
    box = spread if survey.box is survey.spread else _Accesses(survey.box)
    box = box if len(box.seen.requests) else spread
    touches, misses = spread.touches, _l1_misses(spread, residency, survey.stretch)
    leaves_l2, read, written, opened = _Level2(
        box, spread, residency, survey.stretch, steered
    ).traffic()
    l2_cycles, link_cycles = _l2_cycles(spread, misses)
    leaves_l1 = spread.chance_of_waiting(touches, misses)
    is_far = _on_host(spread)[touches.place >> MEMORY_SHIFT]
    crowded = crowding.busiest_place(touches, spread.block_weights, spread.ops, joined)
    return Traffic(
        leaves_l1,
        np.minimum(leaves_l2, leaves_l1),
        l2_cycles,
        link_cycles,
        read,
        written,
        opened,
        spread.per_request(touches, misses * is_far * SECTOR_BYTES),
        crowded / np.maximum(spread.requests, 1e-30),
    )
