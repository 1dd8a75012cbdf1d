"""Reads of memory that nothing has written. A map has a byte that is not 0 for each such byte."""

from cudalearn.sim.checks.patterns import Pattern
from cudalearn.sim.checks.reporter import VERBS, Reporter
from cudalearn.sim.findings import Site, compose
from cudalearn.sim.ir.program import AccessKind, locate
from cudalearn.sim.native.subset import WORD, inline, read, write

_SHORT_SPAN = 2048


@inline
def first_reader(unwritten: int, start: int, pattern: Pattern, size: int) -> int:
    """The first lane that reads an unwritten byte, or -1."""
    low = (start + pattern.lowest) & -WORD
    span = start + pattern.highest + size - low
    if span <= _SHORT_SPAN:
        # Looking at every byte in between is quicker than picking out the lanes' own.
        marks = 0
        for word in range((span + WORD - 1) // WORD):
            marks |= read(unwritten + low, word * WORD, WORD)
        if not marks:
            return -1
    for k in range(pattern.count):
        if read(unwritten + start, pattern.offsets[k], size):
            return pattern.lanes[k]
    return -1


@inline
def mark_written(unwritten: int, start: int, pattern: Pattern, size: int) -> None:
    if pattern.is_consecutive:
        for lane in range(32):
            write(unwritten + start, lane * size, size, 0)
    else:
        for k in range(pattern.count):
            write(unwritten + start, pattern.offsets[k], size, 0)


def report_variable(reporter: Reporter, site: Site, tag: int, name: str) -> None:
    message = compose(
        f"The variable `{name}` is read before it has a value {reporter.whereabouts(tag)}",
        [(f"{reporter.thread(tag)} reads it", site)],
        reporter.wording.unassigned,
    )
    reporter.report("uninitialized-read", "error", site, message)


def report(reporter: Reporter, site: Site, tag: int, kind: AccessKind, address: int) -> None:
    layout = reporter.arrays[locate(address)[0]]
    space = "host" if layout.is_on_host else layout.space
    message = compose(
        f"Uninitialised read of {reporter.element(address)} {reporter.whereabouts(tag)}",
        [(f"{reporter.thread(tag)} {VERBS[kind]} it", site)],
        f"Nothing has written it yet. {reporter.wording.unwritten[space]}",
    )
    reporter.report("uninitialized-read", "error", site, message)
