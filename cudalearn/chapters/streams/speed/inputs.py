"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Blank, Case, noise

SIZE = 2**25


def specification(a: np.ndarray) -> Any:
    return a.clip(-1, 1)


def case_of(rng: np.random.Generator, size: int) -> Case:
    arguments = {"a": noise(rng, size), "device": Blank(size), "out": Blank(size)}
    return Case(
        f"{size:,} elements", arguments, memory={"a": "pinned", "device": "device", "out": "pinned"}
    )
