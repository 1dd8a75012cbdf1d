"""Cases that several of the chapter's exercises share."""

from collections.abc import Iterator

import numpy as np

from cudalearn.exercises.model import (
    Case,
    floats,
)


def host_vectors(rng: np.random.Generator, names: str = "ab") -> Iterator[Case]:
    for size in (4, 256, 300, 300_001):
        yield Case(f"{size:,} elements", {name: floats(rng, size) for name in names})
