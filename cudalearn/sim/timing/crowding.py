"""Requests that meet in one place of the L2 cache, where they are served one after another."""

import numpy as np

from cudalearn.sim.gpus import SECTOR_BYTES
from cudalearn.sim.ir.program import Op
from cudalearn.sim.timing.hardware import measured
from cudalearn.sim.timing.reuse import Touches


def kind_of(op: Op) -> str:
    """An atomic minimum or maximum of floats reads first, and seldom has to write."""
    access = op.detail
    is_looking = access.dtype.kind == "f" and access.operation.endswith(("min", "max"))
    return "load" if is_looking else op.name


def _cycles_in_slice(op: Op) -> float:
    """An SM merges stores to the same few lines, so they do not crowd."""
    slices = 4096 / measured("neighbouring bytes in one slice of L2")
    costs = {"atomic": measured("atomic in one slice of L2"), "store": 0}
    return costs.get(kind_of(op), slices * measured("load of a sector among 4 KiB"))


def _cycles_in_sector(op: Op) -> float:
    dtype = "float32" if op.detail.dtype.kind == "f" else "int32"
    return measured(f"atomic on one address, {dtype}") * (kind_of(op) == "atomic")


def _busiest(
    touches: Touches, places: np.ndarray, cycles: np.ndarray, block_weights: np.ndarray
) -> np.ndarray:
    """Each touch's part in the cycles of the busiest place.

    A place that only one block of the sample touches is taken to be that block's own.
    """
    _, first, own = np.unique(places, return_index=True, return_inverse=True)
    is_common = np.bincount(own, touches.block != touches.block[first][own]) > 0
    cycles = cycles * touches.weight * np.where(is_common[own], block_weights[touches.block], 1)
    return cycles * (own == np.bincount(own, cycles).argmax())


def busiest_slice(
    touches: Touches, misses: np.ndarray, block_weights: np.ndarray, ops: list[Op], joined: set[Op]
) -> np.ndarray:
    """Each access's cycles there, in the whole launch.

    `joined` has the atomics whose lanes the compiler makes into one.
    """
    repeats = np.array([kind_of(op) == "atomic" and op not in joined for op in ops])
    passes = misses * np.where(repeats[touches.access], touches.repeats, 1)
    neighbours = 1 << round(
        np.log2(measured("neighbouring bytes in one slice of L2") / SECTOR_BYTES)
    )
    loads = (
        _busiest(
            touches, places, passes * np.array([*map(cost, ops)])[touches.access], block_weights
        )
        for places, cost in (
            (touches.place // neighbours, _cycles_in_slice),
            (touches.place, _cycles_in_sector),
        )
    )
    return np.bincount(touches.access, max(loads, key=np.sum), len(ops))
