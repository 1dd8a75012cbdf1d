"""Each function's issue slots, the cycles for which it holds its unit, and its latency."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.calibration.clock import FULL, UNROLLED, WARPS_PER_SM, Constants, cycles
from cudalearn import cuda
from cudalearn.intrinsics import unroll
from cudalearn.sim.ir.operations import FUNCTIONS

_FILLER = 24
"""Multiply-adds beside each call, which make issue slots the limit."""
_FAST = {"sin": 1, "cos": 1, "tan": 1, "exp": 1, "exp10": 1, "log": 1, "log2": 1, "log10": 1}
_FAST |= {"pow": 2, "fdivide": 2}


def _chain(function: Callable[..., Any], dtype: Any, filler: int) -> Any:
    """Each call waits for the one before, and gets a typical argument all the same."""
    step, is_whole = cuda.jit(function), np.dtype(dtype).kind != "f"

    @cuda.jit
    def kernel(a: Any, zero: Any, other: Any, iterations: int) -> None:
        x = start = a[cuda.threadIdx.x]
        spare = np.float32(start)
        for _ in range(iterations):
            for _ in unroll(range(UNROLLED)):
                result = step(x, other)
                x = dtype(result & zero | start) if is_whole else dtype(result * zero + start)
                for _ in range(filler):
                    spare = spare * spare + np.float32(0.125)
        a[cuda.threadIdx.x] = x if spare else zero

    return kernel


def _timed(function: Callable[..., Any], dtype: Any, values: np.ndarray, other: Any) -> np.ndarray:
    arguments = cuda.to_device(values.astype(dtype)), dtype(0), dtype(other)
    alone, filled = _chain(function, dtype, 0), _chain(function, dtype, _FILLER)
    calls = 1536 * UNROLLED
    return np.array(
        [
            cycles(filled[FULL], *arguments, 384) / (calls / 4) / (WARPS_PER_SM / 4),
            cycles(alone[FULL], *arguments, 1536) / calls / (WARPS_PER_SM / 4),
            cycles(alone[1, 32], *arguments, 8 * 1536) / (8 * calls),
        ]
    )


def _calling(function: Callable[..., Any], operands: int) -> Callable[..., Any]:
    return (lambda x, y: function(x)) if operands == 1 else (lambda x, y: function(x, y))


def _real(dtype: Any, suffix: str) -> dict[str, Callable[..., Any]]:
    names = {name: count for name, count in FUNCTIONS.items() if name != "fma"}
    names |= {"sqrt": 1, "rsqrt": 1}
    found = {n: _calling(getattr(cuda.libdevice, n + suffix), k) for n, k in names.items()}
    for name, count in _FAST.items() if dtype is np.float32 else ():
        found[f"fast_{name}"] = _calling(getattr(cuda.libdevice, f"fast_{name}f"), count)
    return found | {"div": lambda x, y: y / x, "floor": lambda x, y: math.floor(x)}


def _whole(dtype: Any) -> dict[str, Callable[..., Any]]:
    odd, even = dtype(1000), dtype(64)
    return {
        "quotient by a variable": lambda x, y: x // y,
        "remainder by a variable": lambda x, y: x % y,
        "quotient by a constant": lambda x, y: x // odd,
        "remainder by a constant": lambda x, y: x % odd,
        "quotient by a power of two": lambda x, y: x // even,
        "remainder by a power of two": lambda x, y: x % even,
    }


def _beyond_the_chain(
    functions: dict[str, Callable[..., Any]], dtype: Any, values: np.ndarray, other: float
) -> Constants:
    bare = _timed(lambda x, y: x, dtype, values, other)
    for name, function in functions.items():
        found = _timed(function, dtype, values + (name == "acosh"), other)
        yield f"{name}, {np.dtype(dtype).name}", np.maximum(found - bare, 0).tolist()


def constants() -> Constants:
    fractions, counts = np.linspace(0.3, 0.9, FULL[1]), 12345 + 77 * np.arange(FULL[1])
    for real, suffix in ((np.float32, "f"), (np.float64, "")):
        yield from _beyond_the_chain(_real(real, suffix), real, fractions, 0.27)
    for whole in (np.int64, np.uint64):
        functions = _whole(whole)
        yield from _beyond_the_chain(functions, whole, counts, 999)
        long = {f"long {name}": f for name, f in functions.items() if "variable" in name}
        yield from _beyond_the_chain(long, whole, counts << 32, 999)
