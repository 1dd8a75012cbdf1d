"""How the addresses of a warp's request lie relative to its first.

Most warps repeat the pattern of the warp before, so each instruction remembers its last one, with
its extent and its cost.
"""

from cudalearn.sim.ir.program import OFFSET_BITS, AccessKind
from cudalearn.sim.native.subset import PerLane, Span, Struct, first_lane, inline, lanes, struct

GLOBAL, SHARED, LOCAL, CONSTANT = range(4)
SPACES = ("global", "shared", "local", "constant")
LOAD, STORE, ATOMIC = range(3)
KINDS: tuple[AccessKind, ...] = ("load", "store", "atomic")


@struct
class Pattern(Struct):
    key: int
    """The array, and as much of the first address as the cost depends on."""
    mask: int
    distances: PerLane
    keeps: PerLane
    """All ones for a lane that takes part."""
    count: int
    lanes: PerLane
    offsets: PerLane
    """For each of `lanes`, its distance and the way to its own copy of local memory."""
    farthest: int
    """The largest distance."""
    lowest: int
    highest: int
    """Of the offsets."""
    odd_bits: int
    is_consecutive: int
    requests_counter: int
    first_counter: int
    first_cost: int
    second_counter: int
    second_cost: int


@inline
def matches(pattern: Pattern, key: int, mask: int, addresses: Span[int], first: int) -> bool:
    if pattern.key != key or pattern.mask != mask:
        return False
    differences = 0
    for lane in range(32):
        differences |= (addresses[lane] - first - pattern.distances[lane]) & pattern.keeps[lane]
    return differences == 0


def learn(
    pattern: Pattern, key: int, mask: int, addresses: Span[int], size: int, lane_pitch: int
) -> None:
    """Takes those lanes of the mask that use the same array as its first."""
    first, leader = addresses[first_lane(mask)], first_lane(mask)
    pattern.key = key
    pattern.mask = pattern.count = pattern.farthest = pattern.odd_bits = 0
    pattern.lowest = pattern.highest = leader * lane_pitch
    for lane in range(32):
        pattern.keeps[lane] = 0
    in_place = 0
    for lane in lanes(mask):
        if (addresses[lane] ^ first) >> OFFSET_BITS and lane != leader:
            continue
        distance = addresses[lane] - first
        offset = distance + lane * lane_pitch
        pattern.distances[lane], pattern.keeps[lane] = distance, -1
        pattern.lanes[pattern.count], pattern.offsets[pattern.count] = lane, offset
        pattern.count += 1
        pattern.mask |= 1 << lane
        pattern.odd_bits |= distance
        pattern.farthest = max(pattern.farthest, distance)
        pattern.lowest, pattern.highest = min(pattern.lowest, offset), max(pattern.highest, offset)
        in_place += offset == lane * size
    pattern.is_consecutive = in_place == 32
