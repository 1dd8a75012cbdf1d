"""The counters and checks that watch a running launch."""

from cudalearn.sim.program import AccessKind
from cudalearn.sim.records import ArrayLayout

VERBS: dict[AccessKind, str] = {"load": "reads", "store": "writes", "atomic": "atomically updates"}


def array_name(array: ArrayLayout) -> str:
    return f"{array.space} array `{array.name}`"
