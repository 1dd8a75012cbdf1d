"""What a warp's request costs: sectors, wavefronts, passes and collisions."""

from cudalearn.sim.checks.patterns import ATOMIC, CONSTANT, GLOBAL, LOAD, SHARED, Pattern
from cudalearn.sim.native.subset import Span, first_lane, inline
from cudalearn.sim.records import COUNTERS

SCRATCH_WORDS = 33 * 32

# A request's counter is followed by those of its costs.
_GLOBAL_LOAD, _GLOBAL_STORE, _SHARED_LOAD, _SHARED_STORE, _LOCAL_LOAD, _LOCAL_STORE = (
    COUNTERS.index(f"{space}_{kind}_requests")
    for space in ("global", "shared", "local")
    for kind in ("load", "store")
)
_ATOMIC, _CONSTANT = COUNTERS.index("atomic_requests"), COUNTERS.index("constant_requests")
_BANK_CONFLICTS = COUNTERS.index("shared_bank_conflicts")


@inline
def phase_of(space: int, address: int) -> int:
    """Moving a request by whole sectors, or in shared memory by whole words, keeps its cost."""
    return address & (31 if space == GLOBAL else 3)


@inline
def count(counters: Span[int], pattern: Pattern, requests: int) -> None:
    counters[pattern.requests_counter] += requests
    counters[pattern.first_counter] += requests * pattern.first_cost
    counters[pattern.second_counter] += requests * pattern.second_cost


def price(
    pattern: Pattern, space: int, kind: int, start: int, size: int, scratch: Span[int]
) -> None:
    """`start` is the offset of the first lane, and `size` a power of two."""
    pattern.first_cost = pattern.second_cost = 0
    if kind == ATOMIC:
        requests = _ATOMIC
        pattern.first_cost = pattern.count - _distinct(pattern, start, 0, scratch)
    elif space == CONSTANT:
        requests = _CONSTANT
        pattern.first_cost = _distinct(pattern, start, 0, scratch)
    elif space == GLOBAL:
        requests = _GLOBAL_LOAD if kind == LOAD else _GLOBAL_STORE
        pattern.first_cost = _distinct(pattern, start, 5, scratch)
        pattern.second_cost = _distinct(pattern, start, 0, scratch) * size
    elif space == SHARED:
        requests = _SHARED_LOAD if kind == LOAD else _SHARED_STORE
        _wavefronts(pattern, start, first_lane(size), kind == LOAD, scratch)
    else:
        requests = _LOCAL_LOAD if kind == LOAD else _LOCAL_STORE
    pattern.requests_counter, pattern.first_counter = requests, requests + 1
    pattern.second_counter = _BANK_CONFLICTS if space == SHARED else requests + 2


def wavefronts(pattern: Pattern, start: int, size: int, loads: int, scratch: Span[int]) -> int:
    """What the request would take in shared memory, whose banks the L1 cache has too."""
    first, second, pattern.first_cost = pattern.first_cost, pattern.second_cost, 0
    _wavefronts(pattern, start, first_lane(size), loads, scratch)
    found, pattern.first_cost, pattern.second_cost = pattern.first_cost, first, second
    return found


def _distinct(pattern: Pattern, start: int, shift: int, seen: Span[int]) -> int:
    """The number of different values of `offset >> shift`."""
    held, last, highest = 0, -1, -1
    for k in range(pattern.count):
        unit = (start + pattern.offsets[k]) >> shift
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
    return held


def _pairs_up(pattern: Pattern, apart: int) -> bool:
    """Whether lanes i and i ^ apart read one address, wherever both take part."""
    differences = 0
    for lane in range(32):
        both = pattern.keeps[lane] & pattern.keeps[lane ^ apart]
        differences |= (pattern.distances[lane] ^ pattern.distances[lane ^ apart]) & both
    return differences == 0


def _wavefronts(pattern: Pattern, start: int, log_size: int, loads: int, table: Span[int]) -> None:
    """A wavefront serves 128 bytes, so 8- and 16-byte accesses go by half and quarter warps.

    A load whose lanes pair up serves twice as many lanes at once. Row 32 of `table` counts the
    distinct words that the rows above hold for each bank.
    """
    wide = max(log_size - 2, 0)
    group_shift = 5 - wide
    if wide and loads and (_pairs_up(pattern, 1) or _pairs_up(pattern, 2)):
        group_shift += 1
    held, group, used, busiest = table[32 * 32 :], -1, 0, 0
    for k in range(pattern.count):
        if pattern.lanes[k] >> group_shift != group:
            group, used, busiest = pattern.lanes[k] >> group_shift, 0, 1
            pattern.first_cost += 1
        word = (start + pattern.offsets[k]) >> 2 + wide
        bank, known = word & (32 >> wide) - 1, 0
        if not used >> bank & 1:
            used |= 1 << bank
            held[bank] = 0
        while known < held[bank] and table[32 * known + bank] != word:
            known += 1
        if known == held[bank]:
            table[32 * known + bank], held[bank] = word, known + 1
            if known == busiest:
                busiest += 1
                pattern.first_cost += 1
                pattern.second_cost += 1
