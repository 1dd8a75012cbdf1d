"""The operations that Python carries out, on an array with an entry for each running lane."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cudalearn.sim.ir.operations import NumpyFunction
from cudalearn.sim.records import LaunchRecord


def print_lines(
    record: LaunchRecord, line_of: Callable[..., str], values: list[np.ndarray], lanes: int
) -> None:
    record.printed.extend(line_of(*(value[lane] for value in values)) for lane in range(lanes))


def sleep(record: LaunchRecord, nanoseconds: np.ndarray) -> None:
    record.slept_nanoseconds += int(nanoseconds.sum())


def apply_numpy(call: NumpyFunction, operands: list[np.ndarray]) -> list[np.ndarray]:
    given, arguments = iter(operands), []
    for dtype in call.parameters:
        arguments.append(argument := next(given).astype(dtype))
        if dtype.kind == "c":
            argument.imag = next(given)
    with np.errstate(all="ignore"):
        found: Any = call.function(*arguments)
        pairs = zip(found if len(call.results) > 1 else [found], call.results, strict=True)
        results = [np.asarray(value).astype(dtype) for value, dtype in pairs]
    return [part for r in results for part in ((r.real, r.imag) if r.dtype.kind == "c" else (r,))]
