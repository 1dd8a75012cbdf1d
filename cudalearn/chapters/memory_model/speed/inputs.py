"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Blank, Case, noise

SIZE = 1024


def specification(frames: np.ndarray) -> Any:
    return frames.mean(axis=0)


def case_of(rng: np.random.Generator, rows: int, count: int = 16, columns: int = 0) -> Case:
    shape = rows, columns or 2 * rows
    arguments = {"frames": noise(rng, count, *shape), "out": Blank(shape)}
    return Case(
        f"{count} frames of {shape[0]} × {shape[1]}",
        arguments,
        memory=dict.fromkeys(arguments, "device"),
    )
