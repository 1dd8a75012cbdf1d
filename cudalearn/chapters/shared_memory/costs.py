"""The budgets of chapter 5."""

import inspect
import math

from cudalearn.exercises import budgets, teamwork
from cudalearn.exercises.model import Budget, Case
from cudalearn.pictures.report import Report
from cudalearn.sim.gpus import WARP_SIZE


def _loads_per_element(report: Report, case: Case) -> float:
    """Of the inputs `a` and `b`. Every lane counts, even where several ask for one element."""
    launch = report.launch
    if launch.touches is None:
        return math.inf  # far more accesses than any solution makes
    # The answer may have its own names for the arguments.
    given = zip(
        inspect.signature(launch.sources[0]).parameters, case.arguments.items(), strict=True
    )
    sizes = {own: int(value.size) for own, (name, value) in given if name in ("a", "b")}
    touches = (touch for touch in launch.touches if touch.array.space == "global")
    return sum(t.threads.size for t in touches if t.array.name in sizes) / sum(sizes.values())


def loads_by_one_thread(limit: int, space: str = "") -> Budget:
    advice = "Share the loads out among the threads, and let them pass values to each other."
    return budgets.loads_by_one_thread(limit, advice, space)


def shared_bytes(limit: int) -> Budget:
    advice = "Use a smaller tile." if limit else "Pass values between lanes with shuffles or votes."
    return Budget(
        "bytes of shared memory",
        limit,
        lambda report, _: report.launch.shared_bytes,
        advice,
        rule="" if limit else "It must use no shared memory.",
        found="It uses {used} bytes.",
    )


def only_dynamic_shared_memory() -> Budget:
    def used(report: Report, case: Case) -> float:
        assert case.launch is not None
        return report.launch.shared_bytes - int(case.launch[3])

    return Budget(
        "bytes of static shared memory",
        0,
        used,
        "Declare the array with shape 0.",
        rule="It must use no static shared memory.",
        found="It uses {used} bytes.",
    )


def barriers_per_warp(limit: int) -> Budget:
    def used(report: Report, _: Case) -> float:
        return report.counters["barriers"] * WARP_SIZE / report.launch.threads

    advice = "Add up in a register first, and fold only once."
    return Budget("barriers for each warp", limit, used, advice)


ONE_LOAD_EACH = Budget(
    "load from global memory for each input element",
    1,
    _loads_per_element,
    "Let one thread load each element, and pass it on to the others that need it.\n"
    + budgets.EVERY_INDEX_LOADS,
    rule="It may load each input element from global memory only once.",
    found="It loads each {used} times, on average.",
)
HANDED_OVER = Budget(
    "squares that are not handed over",
    WARP_SIZE,  # those of the last block itself
    lambda report, case: (
        case.arguments["a"].size - teamwork.passed_on(report.launch, "global", between_blocks=True)
    ),
    "Keep the starter's plan, and add only barriers and fences.",
    rule="The last block must read the squares that the other blocks wrote.",
    found="It does not.",
)
NO_CONFLICTS = budgets.total(
    "bank conflicts",
    0,
    "shared_bank_conflicts",
    "Let the lanes of a warp use different banks, by padding or by another order of indices.\n"
    "pictures.banks(explain(kernel)[...](...)) draws the worst request.",
)
# A tile of 8-byte values can have a conflict or two by chance, where lanes branch on their data.
FEW_CONFLICTS = Budget(
    "bank conflicts for each block",
    8,
    lambda report, _: report.counters["shared_bank_conflicts"] / report.launch.grid[0],
    NO_CONFLICTS.advice,
)
# A row that does not start on a sector's boundary takes a fifth sector.
COALESCED = (budgets.sectors_per_request("load", 5), budgets.sectors_per_request("store", 5))
REGISTERS_ONLY = (shared_bytes(0), loads_by_one_thread(2, "global"))
