"""What a host function's kernels contributed to its result, and budgets that ask for more."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cudalearn import explaining
from cudalearn.exercises.attempts import Attempt
from cudalearn.exercises.model import Budget, Case
from cudalearn.pictures.report import Report
from cudalearn.sim import cuda, front_door
from cudalearn.sim.front_door import leaves, mapped_over
from cudalearn.sim.records import Contents, LaunchRecord, Snapshot

# The host may still pad, trim or shift an array by a few elements.
_NEARLY_ALL = 0.75


def snapshots_of(report: Report) -> list[Snapshot]:
    """Of every launch, or none if the arrays were too large to keep."""
    taken = [launch.snapshot for launch in report.launches if launch.snapshot]
    return taken if len(taken) == len(report.launches) else []


def _arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, list | tuple):
        for part in value:
            yield from _arrays(part)
    elif isinstance(value, np.ndarray | np.number | int | float):
        array = np.asarray(value)
        yield from [array[name] for name in array.dtype.names] if array.dtype.names else [array]


def _numbers(values: Iterable[Any]) -> np.ndarray:
    """All in one vector of float32, so that a change of type or layout makes no difference."""
    arrays = (array for array in _arrays(list(values)) if array.dtype.kind in "biufc")
    with np.errstate(all="ignore"):
        return np.concatenate([np.zeros(0), *(a.real.ravel() for a in arrays)]).astype(np.float32)


def _share_found(wanted: np.ndarray, among: np.ndarray) -> float:
    """A value that is wanted three times must be there three times."""
    values, counts = np.unique(wanted, return_counts=True)
    among = np.sort(among)
    there = np.searchsorted(among, values, "right") - np.searchsorted(among, values, "left")
    return float(np.minimum(counts, there).sum() / wanted.size) if wanted.size else 1.0


def _new_results(report: Report, case: Case) -> np.ndarray:
    """The values that were returned, apart from inputs and the zeros that a host fills in."""
    results = _numbers([report.result])
    return results[~np.isin(results, _numbers([0, *case.arguments.values()]))]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    """In the order of memory. Only a change of type may round."""
    first, second = first.ravel("K"), second.ravel("K")
    if first.dtype == second.dtype:
        return first.tobytes() == second.tobytes()
    return np.array_equal(_numbers([first]), _numbers([second]), True)


def is_trivial(attempt: Attempt) -> bool:
    """Whether a case leaves a kernel nothing to do: it is all but empty, or done already."""
    inputs = list(_arrays(list(attempt.case.arguments.values())))
    results = list(_arrays(attempt.report.result))
    return all(array.size <= 1 for array in (*inputs, *results)) or all(
        any(np.array_equal(result, given) for given in inputs) for result in results
    )


def kernels_only_copy(attempt: Attempt) -> bool:
    """Whether every launch just duplicates an array, although the result takes more than that."""
    snapshots, copied = snapshots_of(attempt.report), []
    for snapshot in snapshots:
        for array in (a for a in snapshot.arrays if not _same(a.before, a.after)):
            if not any(_same(array.after, other.before) for other in snapshot.arrays):
                return False
            copied.append(array.after)
    if not snapshots or is_trivial(attempt):
        return False
    was_sent = any(_same(r, array) for r in _arrays(attempt.report.result) for array in copied)
    return was_sent or _new_results(attempt.report, attempt.case).size > 0


def kernels_get(*names: str) -> Budget:
    """The named inputs, as they are. Their layout and type may change."""

    def used(report: Report, case: Case) -> float:
        if not (snapshots := snapshots_of(report)):
            return 1
        read = _numbers(a.before for snapshot in snapshots for a in snapshot.arrays if a.is_read)
        return min(_share_found(_numbers([case.arguments[name]]), read) for name in names)

    listed = " and ".join(f"`{name}`" for name in names)
    return Budget(
        "inputs that reach a kernel",
        _NEARLY_ALL,
        used,
        "Leave the arithmetic to the kernels.",
        at_least=True,
        rule=f"Kernels must get the values of {listed} as they are.",
        found="They get other values, or only some.",
    )


def _results_from_kernels(report: Report, case: Case) -> float:
    if not (snapshots := snapshots_of(report)):
        return 1
    left = _numbers(array.after for snapshot in snapshots for array in snapshot.arrays)
    return _share_found(_new_results(report, case), left)


KERNELS_FINISH = Budget(
    "results that a kernel made",
    _NEARLY_ALL,
    _results_from_kernels,
    "Return what the kernels leave in memory.",
    at_least=True,
    rule="The results must come from kernels.",
    found="The host works out the final values.",
)


def in_place_of(launch: LaunchRecord, kernel: Any) -> tuple[Report, bool]:
    """Runs another kernel with a launch's shape and inputs, and says whether it does the same."""
    assert launch.snapshot is not None
    arguments = launch.snapshot.arguments

    allocations = Counter(v.allocation for v in leaves(arguments) if isinstance(v, Contents))

    def agrees(old: Contents, new: np.ndarray) -> bool:
        # The copies do not overlap, so an input misses what was written to it under another name.
        is_spared = allocations[old.allocation] > 1 and _same(new, old.before)
        return is_spared or np.allclose(_numbers([new]), _numbers([old.after]), equal_nan=True)

    def relaunch() -> bool:
        copies = mapped_over(
            lambda v: cuda.to_device(v.before) if isinstance(v, Contents) else v, arguments
        )
        front_door.launch(kernel, (launch.grid, launch.block), copies)
        pairs = zip(leaves(arguments), leaves(copies), strict=True)
        return all(
            agrees(old, new.copy_to_host()) for old, new in pairs if isinstance(old, Contents)
        )

    report = explaining.simulate("", lambda _: relaunch())
    return report, bool(report.result) and report.launch.slept_seconds == launch.slept_seconds


def only_given(*kernels: Any) -> Budget:
    """Judged by what a launch does, so that a new name or a `print` is no change."""

    def used(report: Report, _: Case) -> float:
        launches = [launch for launch in report.launches if launch.snapshot]
        first_and_last = {
            launch
            for order in (launches, launches[::-1])
            for launch in {id(each.dispatcher): each for each in order}.values()
        }
        return sum(not any(in_place_of(one, k)[1] for k in kernels) for one in first_and_last)

    names = " and ".join(f"`{kernel.py_func.__name__}`" for kernel in kernels)
    return Budget(
        "other kernels",
        0,
        used,
        "This exercise is about the host's side. Leave the kernels as the starter has them.",
        rule=f"Launch only {names}, unchanged.",
        found="A launch does something else.",
    )
