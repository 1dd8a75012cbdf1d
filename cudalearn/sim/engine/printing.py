"""`print` in a kernel, formatted as the GPU's printf formats it."""

from typing import TYPE_CHECKING

import numpy as np

from cudalearn.sim.program import Value

if TYPE_CHECKING:
    from cudalearn.sim.engine.batch import Batch


def _formatted(value: Value, position: int) -> str:
    if type(value) is tuple:
        parts = [_formatted(part, position) for part in value]
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    value = value[position] if type(value) is np.ndarray else value
    return f"{float(value):f}" if isinstance(value, np.floating) else str(value)


def print_lines(batch: "Batch", *values: Value) -> None:
    batch.launch.record.printed.extend(
        " ".join(_formatted(value, position) for value in values)
        for position in range(batch.lanes.count)
    )
