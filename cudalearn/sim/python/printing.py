"""`print` in a kernel, formatted as the GPU's printf formats it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cudalearn.sim.python.values import Value


def _formatted(value: Value, numbers: Iterator[Any]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        parts = [_formatted(part, numbers) for part in value]
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    number = next(numbers)
    return f"{float(number):f}" if isinstance(number, np.floating) else str(number)


def line_of(values: tuple[Value, ...], *numbers: Any) -> str:
    """`numbers` are what one thread has for the operands among the values."""
    remaining = iter(numbers)
    return " ".join(_formatted(value, remaining) for value in values)
