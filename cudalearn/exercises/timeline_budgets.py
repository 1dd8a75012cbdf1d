"""Budgets on the modelled timeline, which is the same on every machine."""

from cudalearn.exercises.model import Budget, Case
from cudalearn.pictures.report import Report
from cudalearn.sim.front_door import Span

DEFAULT = "the default stream"
_LOOK = "To see it, run pictures.timeline(explain(your_function)(...))."


def kernels(report: Report) -> list[Span]:
    return [span for span in report.timeline if span.activity == "kernel"]


def kernel_lengths(report: Report) -> float:
    """The time from start to finish, as a multiple of the longest kernel's."""
    longest = max(span.end - span.start for span in kernels(report))
    return max(span.end for span in report.timeline) / longest


def length(limit: float, advice: str) -> Budget:
    return Budget(
        "kernel lengths",
        limit,
        lambda report, _: kernel_lengths(report),
        f"{advice}\n{_LOOK}",
        rule="On the modelled timeline, it may take at most {limit} times as long as its longest "
        "kernel.",
        found="It takes {used} times as long.",
    )


def one_wait() -> Budget:
    return Budget(
        "early waits",
        0,
        lambda report, _: report.timeline[-1].waits_before - report.timeline[0].waits_before,
        "A stream keeps its own work in order. The host has to wait only before it reads.",
        rule="The host must queue all the work before it waits.",
        found="It waits in between.",
    )


def only_pinned() -> Budget:
    return Budget(
        "pageable copies",
        0,
        lambda report, _: sum(span.pageable for span in report.timeline),
        "Copy from and to arrays made by cuda.pinned_array, in both directions.",
    )


def no_default_stream() -> Budget:
    return Budget(
        "copies or launches in the default stream",
        0,
        lambda report, _: sum(span.stream == DEFAULT for span in report.timeline),
        "Give stream=stream to each copy, and put the stream third in the launch's brackets.",
    )


def queued_ahead() -> Budget:
    def late(report: Report, _: Case) -> float:
        first_end = min(span.end for span in kernels(report))
        return sum(span.issued >= first_end for span in kernels(report))

    advice = "The host waits between launches. Let a stream do the waiting, with an event."
    return Budget(
        "launches made after the first kernel has ended",
        0,
        late,
        advice,
        rule="The host must queue every launch before the first kernel ends.",
        found="It queues {used} of them later.",
    )


STAYS_ON_THE_DEVICE = Budget(
    "ways to the host",
    0,
    lambda report, _: sum(s.activity == "to host" or s.uses_host_memory for s in report.timeline),
    "Leave every step to kernels.",
    rule="The data must stay on the device.",
    found="It is copied to the host, or kept in memory that the host can read.",
)
