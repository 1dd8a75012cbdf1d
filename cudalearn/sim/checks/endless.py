"""Findings on loops and recursion that do not end."""

from typing import NoReturn

from cudalearn.sim.checks.reporter import Reporter
from cudalearn.sim.findings import Site, compose
from cudalearn.sim.ir.program import Loop
from cudalearn.sim.limits import limits


def _refuse(reporter: Reporter, loop: Loop, tag: int, headline: str, cure: str) -> NoReturn:
    evidence = [(f"{reporter.thread(tag)} is still in it", loop.site)]
    message = compose(f"{headline} {reporter.whereabouts(tag)}", evidence, cure)
    reporter.abort("endless-loop", loop.site, message)


def refuse_stuck(reporter: Reporter, loop: Loop, tag: int) -> NoReturn:
    cure = "Nothing that its condition depends on changes from one iteration to the next."
    if loop.polls:
        cure = (
            "It waits for a value that no running thread will write. Is a lock never released,"
            "\nor does it wait for a block that cannot start until this one ends?"
        )
    _refuse(reporter, loop, tag, "A loop never ends", cure)


def refuse_long(
    reporter: Reporter, loop: Loop, tag: int, iterations: int, can_be_raised: bool
) -> NoReturn:
    cure = "Check that its condition can become false."
    if can_be_raised:
        cure += (
            " If it really needs that long, raise "
            f"cudalearn.limits.loop_steps (now {limits.loop_steps:,})."
        )
    headline = f"A loop has gone round {iterations:,} times and no thread has left it"
    _refuse(reporter, loop, tag, headline, cure)


def refuse_depth(reporter: Reporter, site: Site, depth: int) -> NoReturn:
    message = compose(
        f"Recursion is more than {depth} calls deep {reporter.whereabouts()}",
        [("", site)],
        "Check that it can stop. A GPU thread's stack is small too: prefer a loop.",
    )
    reporter.abort("limit", site, message)


def refuse_out_of_time(reporter: Reporter) -> NoReturn:
    site = reporter.program.site
    message = compose(
        f"A block synchronises more often than the simulator can count {reporter.whereabouts()}",
        [("", site)],
        "Launch fewer blocks.",
    )
    reporter.abort("limit", site, message)
