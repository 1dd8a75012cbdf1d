"""Notes what the blocks of a sample do, and keeps their writes from the launch's own arrays."""

from cudalearn.sim.checks import traffic
from cudalearn.sim.checks.patterns import ATOMIC, CONSTANT, GLOBAL, LOAD, LOCAL, SHARED, Pattern
from cudalearn.sim.engine.machine.state import Frame, Machine, Memory, Sample, Step
from cudalearn.sim.ir.thinning import UNIT_WEIGHT
from cudalearn.sim.native.subset import WORD, lanes, read, write

PAGE_SHIFT = 10
TAGS_PER_PASS = 4
"""The L1 cache looks up this many lines at once."""


def _weight(sample: Sample, warp: int, mask: int) -> int:
    """A warp runs for as long as any of its lanes."""
    place = sample.weights[sample.rank]
    if not place:
        return UNIT_WEIGHT
    if not sample.weights_vary[sample.rank]:
        return read(place, 0, WORD)
    most = 0
    for lane in lanes(mask):
        most = max(most, read(place, WORD * (32 * warp + lane), WORD))
    return most


def enter(m: Machine, f: Frame, rank: int) -> None:
    sample = m.sample
    sample.rank = rank
    runs = sample.runs[m.first_block * m.warps_per_block * sample.ranks + rank :]
    for k in range(f.count):
        runs[f.warps[k] * sample.ranks] += _weight(sample, f.warps[k], f.masks[k])


def note(m: Machine, f: Frame, step: Step, k: int, memory: Memory, start: int, size: int) -> None:
    """A request whose pattern is known, before it is served. `start` is its first offset."""
    sample, pattern = m.sample, f.patterns[step.pattern]
    if memory.original:
        for lane in range(pattern.count):
            _copy_page(memory, start + pattern.offsets[lane] >> PAGE_SHIFT)
    sample.tick += k == 0
    if not f.is_kernel or sample.sector_count + 32 > sample.room:
        return
    warp = f.warps[k]
    weight = _weight(sample, warp, pattern.mask)
    passes, repeats = pattern.first_cost, 1
    if memory.space == LOCAL:
        passes = _local_passes(m, pattern) * max(size >> 2, 1)
    elif memory.space != CONSTANT:
        passes = traffic.wavefronts(pattern, start, size, step.kind == LOAD, m.table)
    if memory.space == SHARED and step.kind == ATOMIC:
        repeats = _most_in_one_bank(m, pattern, start)
    if memory.space == GLOBAL:
        first = sample.sector_count
        repeats = _note_sectors(sample, pattern, start)
        passes = max(passes, (_lines(sample, first) + TAGS_PER_PASS - 1) // TAGS_PER_PASS)
        block = m.first_block + m.block_of[warp]
        _note_request(sample, step, memory, block, weight, sample.sector_count - first)
    tally = sample.tallies[4 * step.pattern + memory.space]
    tally.requests += weight
    tally.passes += weight * passes
    tally.repeats += weight * repeats


def _copy_page(memory: Memory, page: int) -> None:
    if not read(memory.is_copied, page, 1):
        write(memory.is_copied, page, 1, 1)
        target, source = memory.data, memory.original
        for byte in range(page << PAGE_SHIFT, min(page + 1 << PAGE_SHIFT, memory.size)):
            write(target, byte, 1, read(source, byte, 1))


def _local_passes(m: Machine, pattern: Pattern) -> int:
    """The lanes' copies of an element lie side by side, so each index is a line of its own."""
    found = 0
    for lane in lanes(pattern.mask):
        known = 0
        while known < found and m.table[known] != pattern.distances[lane]:
            known += 1
        m.table[known] = pattern.distances[lane]
        found += known == found
    return found


def _most_in_one_bank(m: Machine, pattern: Pattern, start: int) -> int:
    for bank in range(32):
        m.table[bank] = 0
    most = 0
    for lane in range(pattern.count):
        bank = start + pattern.offsets[lane] >> 2 & 31
        m.table[bank] += 1
        most = max(most, m.table[bank])
    return most


def _note_sectors(sample: Sample, pattern: Pattern, start: int) -> int:
    """Returns the most lanes that share an address."""
    sectors, found, highest, most = sample.sectors[sample.sector_count :], 0, -1, 1
    for lane in range(pattern.count):
        offset, known, repeats = start + pattern.offsets[lane], found, 1
        if offset <= highest:
            known = 0
            while known < found and sectors[known].number != offset >> 5:
                known += 1
            for earlier in range(lane):
                repeats += pattern.offsets[earlier] == pattern.offsets[lane]
        elif found and sectors[found - 1].number == offset >> 5:
            known = found - 1
        elif offset >> 5 == highest >> 5:
            known = 0
            while sectors[known].number != offset >> 5:
                known += 1
        highest, most, sector = max(highest, offset), max(most, repeats), sectors[known]
        if known == found:
            sector.number, sector.addresses, sector.repeats = offset >> 5, 0, 0
            found += 1
        sector.addresses += repeats == 1
        sector.repeats = max(sector.repeats, repeats)
    sample.sector_count += found
    return most


def _lines(sample: Sample, first: int) -> int:
    found = 0
    for k in range(first, sample.sector_count):
        earlier, line = k - 1, sample.sectors[k].number >> 2
        while earlier >= first and sample.sectors[earlier].number >> 2 != line:
            earlier -= 1
        found += earlier < first
    return found


def _note_request(
    sample: Sample, step: Step, memory: Memory, block: int, weight: int, sectors: int
) -> None:
    clock, request = sample.clocks[block], sample.requests[sample.request_count]
    if clock.last_tick != sample.tick:
        clock.last_tick = sample.tick
        clock.step += 1
        clock.time += weight
    request.access, request.memory, request.block = step.pattern, memory.number, block
    request.step, request.time = clock.step, clock.time
    request.weight, request.sectors = weight, sectors
    sample.request_count += 1
