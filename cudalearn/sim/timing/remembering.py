"""Keeps estimates, since a program often makes the same launch many times."""

import weakref
from collections.abc import Hashable

from cudalearn.sim.allocation import Window
from cudalearn.sim.engine.sampling import Launch
from cudalearn.sim.estimates import LaunchEstimate
from cudalearn.sim.ir.program import Program
from cudalearn.sim.timing import model
from cudalearn.sim.timing.analysis import steering_windows
from cudalearn.sim.timing.hardware import LINE_BYTES

_MOST_KEPT = 256
_KEPT: "weakref.WeakKeyDictionary[Program, dict[Hashable, LaunchEstimate]]" = (
    weakref.WeakKeyDictionary()
)


def _all_that_matters(launch: Launch) -> Hashable:
    allocations = [window.allocation for window in launch.arrays().values()]

    def of(value: Window) -> Hashable:
        allocation = allocations.index(value.allocation), value.allocation.kind
        is_alone = allocations.count(value.allocation) == 1
        offset = value.offset % LINE_BYTES if is_alone else value.offset
        return allocation, offset, value.shape, value.strides

    values = (of(x) if isinstance(x, Window) else x.tobytes() for x in launch.arguments)
    return launch.grid, launch.block, launch.dynamic_bytes, *values


def estimate(launch: Launch) -> LaunchEstimate:
    if steering_windows(launch):
        return model.estimate(launch)
    kept, key = _KEPT.setdefault(launch.program, {}), _all_that_matters(launch)
    if key not in kept:
        if len(kept) == _MOST_KEPT:
            kept.clear()
        kept[key] = model.estimate(launch)
    return kept[key]
