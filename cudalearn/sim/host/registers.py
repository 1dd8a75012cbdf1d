"""A kernel's registers, which only the real compiler can count."""

import weakref
from collections.abc import Callable
from typing import Any

from cudalearn.sim.gpus import SIMULATED
from cudalearn.sim.ir import liveness, operations
from cudalearn.sim.ir.program import F64, Program, registers_among
from cudalearn.sim.occupancy import calculate

Counter = Callable[[Any, tuple[Any, ...]], int | None]
"""Takes a kernel and its parameters' types. It gives None if it cannot tell."""

_counters: list[Counter] = []
_counted: "weakref.WeakKeyDictionary[Program, int | None]" = weakref.WeakKeyDictionary()
_guessed: "weakref.WeakKeyDictionary[Program, int]" = weakref.WeakKeyDictionary()
_OF_ANY_KERNEL, _OF_FLOAT64_FUNCTIONS, _MOST = 16, 24, 255


def count_with(counter: Counter) -> None:
    _counters[:] = [counter]


def counted(program: Program, dispatcher: Any, parameters: tuple[Any, ...]) -> int | None:
    if program not in _counted and _counters:
        _counted[program] = _counters[0](dispatcher, parameters)
    return _counted.get(program)


def _generous_guess(program: Program) -> int:
    """From the most values that are alive at once, and the arrays that may live in registers."""
    kernel = program.routines[0]
    ops, peak = list(kernel.ops()), 0
    made = [result for op in ops for result in registers_among(op.results)]
    words = [liveness.bits_of(r for r in made if r.dtype.itemsize > size) for size in (1, 4)]
    for block in kernel.blocks:
        live = liveness.live_after(block)
        for op in reversed(block.ops):
            peak = max(peak, sum((live & part).bit_count() for part in words))
            live = live & ~liveness.bits_of(op.results) | liveness.bits_of(op.operands)
    calls = any(op.name in operations.FUNCTIONS and op.results[0].dtype == F64 for op in ops)
    extra = program.static_bytes("local") // 4 + _OF_FLOAT64_FUNCTIONS * calls
    return min(_OF_ANY_KERNEL + peak + extra, _MOST)


def too_many(
    program: Program, dispatcher: Any, parameters: tuple[Any, ...], threads: int
) -> int | None:
    """Their number, if a block of so many threads cannot have them.

    The real compiler takes seconds, so it is asked only about kernels that look too large.
    """
    if threads <= 256 or dispatcher.targetoptions.get("launch_bounds"):
        return None
    if program not in _guessed:
        _guessed[program] = _generous_guess(program)
    if calculate(SIMULATED, threads, _guessed[program]).blocks:
        return None
    registers = counted(program, dispatcher, parameters)
    return registers if registers and not calculate(SIMULATED, threads, registers).blocks else None
