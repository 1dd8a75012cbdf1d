"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Blank, Case, noise

SIZE = 2**19


def specification(signals: np.ndarray) -> Any:
    return np.abs(signals).max(axis=1)


def case_of(rng: np.random.Generator, length: int, rows: int = 64) -> Case:
    arguments = {
        "signals": noise(rng, rows, length),
        "spare": Blank((rows, 8192)),
        "out": Blank(rows),
    }
    return Case(
        f"{rows} signals of {length:,} values", arguments, memory=dict.fromkeys(arguments, "device")
    )
