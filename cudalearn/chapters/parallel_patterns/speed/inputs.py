"""What the exercise and its experiment share."""

from typing import Any

import numpy as np

from cudalearn.exercises.model import Case, noise

SIZE = 2**23


def specification(values: np.ndarray, edges: np.ndarray) -> Any:
    # The values below each edge, less those below the edge before.
    below = np.searchsorted(np.sort(values), edges)
    return np.diff(below, prepend=0, append=values.size)


def case_of(rng: np.random.Generator, size: int, bins: int = 256) -> Case:
    values, edges = noise(rng, size), np.sort(noise(rng, bins - 1))
    values[: bins // 2] = rng.choice(edges, min(size, bins // 2))
    arguments = {"values": values, "edges": edges, "counts": np.zeros(bins, np.int32)}
    return Case(
        f"{size:,} values and {bins} bins", arguments, memory=dict.fromkeys(arguments, "device")
    )
