"""Proves a GPU by running a kernel on it. One that can be opened may still refuse every launch."""

import importlib
import warnings
from functools import cache
from typing import Any


def cudalearn_gpu_check(number: Any) -> None:
    """Named for someone who finds it in a profile."""
    number[0] += 1


def _launch() -> int:
    numpy, cuda = importlib.import_module("numpy"), importlib.import_module("numba.cuda")
    with warnings.catch_warnings(action="ignore"):  # Numba warns of so small a grid
        number = cuda.to_device(numpy.zeros(1, numpy.int32))
        cuda.jit(cudalearn_gpu_check)[1, 1](number)
        return int(number.copy_to_host()[0])


@cache
def failure() -> str | None:
    """What went wrong, in one line."""
    try:
        result = _launch()
    except Exception as error:  # the driver, the compiler and their bindings fail in many ways
        return " ".join(f"{type(error).__name__}: {error}".split())
    return None if result == 1 else f"it computed 0 + 1 = {result}"
