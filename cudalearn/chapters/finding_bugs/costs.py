"""The budgets of chapter 7. They turn away cures that remove the feature along with its bug."""

import inspect
from collections.abc import Callable

from cudalearn.exercises import budgets
from cudalearn.exercises.model import Budget, Case
from cudalearn.pictures.report import Report
from cudalearn.sim.records import Touch


def most_by_one_thread(report: Report, counts: Callable[[Touch], bool]) -> float:
    """Accesses of some sort, in any one launch. A wide one counts once."""
    return budgets.most_by_one_thread(report.launches, counts, wide_as_one=True)


def most_loads(report: Report, argument: int | None = None) -> float:
    """By one thread, from anywhere or from one argument, which the answer may have renamed."""
    names = list(inspect.signature(report.launch.sources[0]).parameters)
    return most_by_one_thread(
        report,
        lambda t: t.kind == "load" and (argument is None or t.array.name == names[argument]),
    )


def stores(limit: int, space: str) -> Budget:
    def used(report: Report, _: Case) -> float:
        return most_by_one_thread(report, lambda t: t.kind == "store" and t.array.space == space)

    advice = "Share the elements out among the threads of the block."
    return budgets.for_any_thread(limit, "store", used, advice, f" to {space} memory")
