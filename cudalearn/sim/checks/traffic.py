"""Counts what each warp's access costs: sectors, wavefronts, passes and collisions."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from numba.extending import register_jitable

from cudalearn.sim.compiled_loops import HotLoop

if TYPE_CHECKING:
    from cudalearn.sim.engine.access import Access


_TABLE = np.empty((33, 32), np.int64)
"""Scratch space for the loops below."""


def count(counters: Counter[str], access: "Access") -> None:
    lanes, kind, space = access.lanes, access.kind, access.array.memory.space
    log_size = access.size.bit_length() - 1
    if kind == "atomic":
        counters["atomic_requests"] += lanes.warps
        counters["atomic_collisions"] += lanes.count - _distinct(
            lanes.slots, access.places, 0, _TABLE[0]
        )
        return
    if space == "constant":
        counters["constant_requests"] += lanes.warps
        counters["constant_passes"] += _distinct(lanes.slots, access.places, 0, _TABLE[0])
        return
    counters[f"{space}_{kind}_requests"] += lanes.warps
    if space == "global":
        counters[f"global_{kind}_sectors"] += _distinct(
            lanes.slots, access.places, 5 - log_size, _TABLE[0]
        )
        elements = _distinct(lanes.slots, access.places, 0, _TABLE[0])
        counters[f"global_{kind}_bytes"] += elements * access.size
    elif space == "shared":
        total, least = _wavefronts(lanes.slots, access.places, log_size, kind == "load", _TABLE)
        counters[f"shared_{kind}_wavefronts"] += total
        counters["shared_bank_conflicts"] += total - least


@HotLoop
def _distinct(slots: np.ndarray, places: np.ndarray, shift: int, seen: np.ndarray) -> int:
    """The number of different values of `place >> shift` in each warp, summed."""
    total = held = 0
    warp = last = highest = -1
    for position in range(len(slots)):
        unit = places[position] >> shift
        if slots[position] >> 5 != warp:
            warp, held, last, highest = slots[position] >> 5, 0, -1, -1
        if unit == last:
            continue
        last, known = unit, 0
        if unit > highest:
            highest, known = unit, held
        while known < held and seen[known] != unit:
            known += 1
        if known == held:
            seen[held] = unit
            held += 1
            total += 1
    return total


@register_jitable(_nrt=False)
def _reads_in_pairs(slots: np.ndarray, places: np.ndarray, start: int, stop: int) -> bool:
    """Whether all active lanes i and i^1, or all active lanes i and i^2, read one address."""
    neighbours = second_neighbours = True
    for first in range(start, stop):
        for second in range(first + 1, min(first + 3, stop)):
            if places[first] != places[second]:
                neighbours = neighbours and slots[first] ^ slots[second] != 1
                second_neighbours = second_neighbours and slots[first] ^ slots[second] != 2
    return neighbours or second_neighbours


@register_jitable(_nrt=False)
def _busiest_bank(
    places: np.ndarray, start: int, stop: int, shift: int, banks: int, table: np.ndarray
) -> int:
    """The most distinct words that any bank is asked for. Row 32 of `table` counts them."""
    used, busiest = 0, 1
    for position in range(start, stop):
        word = places[position] >> shift
        bank = word & (banks - 1)
        if not used >> bank & 1:
            used |= 1 << bank
            table[0, bank], table[32, bank] = word, 1
        elif table[0, bank] != word:
            held, known = table[32, bank], 1
            while known < held and table[known, bank] != word:
                known += 1
            if known == held:
                table[held, bank], table[32, bank] = word, held + 1
                busiest = max(busiest, held + 1)
    return busiest


@HotLoop
def _wavefronts(
    slots: np.ndarray, places: np.ndarray, log_size: int, load: bool, table: np.ndarray
) -> tuple[int, int]:
    """The wavefronts that the accesses take, and how many they would without bank conflicts.

    A wavefront serves 128 bytes, so 8- and 16-byte accesses go by half and quarter warps. A load
    whose lanes pair up serves twice as many lanes at once.
    """
    shift, wide = max(2 - log_size, 0), max(log_size - 2, 0)
    total = least = start = 0
    while start < len(slots):
        warp_stop = min(start + 32, len(slots))
        while slots[warp_stop - 1] >> 5 != slots[start] >> 5:
            warp_stop -= 1
        group = 5 - wide
        if wide and load and _reads_in_pairs(slots, places, start, warp_stop):
            group += 1
        while start < warp_stop:
            stop = warp_stop
            while slots[stop - 1] >> group != slots[start] >> group:
                stop -= 1
            total += _busiest_bank(places, start, stop, shift, 32 >> wide, table)
            least += 1
            start = stop
    return total, least
