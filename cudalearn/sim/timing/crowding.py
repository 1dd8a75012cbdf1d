"""Atomics that meet in one place of the L2 cache, where they are served one after another."""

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


def _busiest(
    touches: Touches, places: np.ndarray, cycles: np.ndarray, block_weights: np.ndarray
) -> np.ndarray:
    """Each touch's part in the cycles of the busiest place.

    A place that only one block of the sample touches is taken to be that block's own.
    """
    _, first, own = np.unique(places, return_index=True, return_inverse=True)
    is_common = np.bincount(own, touches.block != touches.block[first][own]) > 0
    is_common |= len(block_weights) == 1
    cycles = cycles * touches.weight * np.where(is_common[own], block_weights[touches.block], 1)
    return cycles * (own == np.bincount(own, cycles).argmax())


def busiest_place(
    touches: Touches, block_weights: np.ndarray, ops: list[Op], joined: set[Op]
) -> np.ndarray:
    """Each access's cycles there, in the whole launch. It is one sector, or one slice of L2.

    `joined` has the atomics whose lanes the compiler makes into one.
    """
    touches = touches[np.array([kind_of(op) == "atomic" for op in ops])[touches.access]]
    if not len(touches.place):
        return np.zeros(len(ops))
    passes = np.where(np.array([op in joined for op in ops])[touches.access], 1, touches.repeats)
    types = ("float32" if op.detail.dtype.kind == "f" else "int32" for op in ops)
    in_sector = np.array([measured(f"atomic on one address, {name}") for name in types])
    neighbours = 2 ** round(
        np.log2(measured("neighbouring bytes in one slice of L2") / SECTOR_BYTES)
    )
    loads = (
        _busiest(touches, places, passes * cycles, block_weights)
        for places, cycles in (
            (touches.place // neighbours, measured("atomic in one slice of L2")),
            (touches.place, in_sector[touches.access]),
        )
    )
    return np.bincount(touches.access, max(loads, key=np.sum), len(ops))
