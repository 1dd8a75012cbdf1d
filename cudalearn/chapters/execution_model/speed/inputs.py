"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Blank, Case, noise

SIZE = 2**19


def specification(signals: np.ndarray) -> Any:
    return np.abs(signals).max(axis=1)


def case_of(rng: np.random.Generator, length: int, rows: int = 64) -> Case:
    signals, places = noise(rng, rows, length), rng.integers(0, length, rows)
    # Each peak stands out, so that a kernel which reads only a part of its signal is wrong.
    places[:2] = (length - 1, 0)[:rows]
    signals[np.arange(rows), places] = rng.uniform(5, 9, rows) * rng.choice((-1, 1), rows)
    arguments = {
        "signals": signals,
        "spare": Blank((rows, 8192)),
        "out": Blank(rows),
    }
    return Case(
        f"{rows} signals of {length:,} values", arguments, memory=dict.fromkeys(arguments, "device")
    )
