"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Blank, Case

SIZE = 2**19


def specification(arrivals: np.ndarray) -> Any:
    # Hour by hour, queue = max(queue + arrivals, 0). That is the rise since the lowest total.
    totals = arrivals.cumsum(axis=1, dtype=np.int32)
    return totals - np.minimum.accumulate(np.minimum(totals, 0), axis=1)


def case_of(rng: np.random.Generator, shops: int) -> Case:
    arguments = {
        "arrivals": rng.integers(-9, 10, (shops, 32), np.int32),
        "out": Blank((shops, 32), np.int32),
    }
    return Case(f"{shops:,} shops", arguments, memory=dict.fromkeys(arguments, "device"))
