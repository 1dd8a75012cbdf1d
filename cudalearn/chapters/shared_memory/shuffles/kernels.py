"""Lanes that read each other's registers. The kernels are for one warp."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array

ALL_LANES = 0xFFFFFFFF


@cuda.jit
def five_shuffles(out: Array) -> None:
    """Each lane offers its own number, so each row shows where the values came from."""
    lane = cuda.laneid
    out[0, lane] = cuda.shfl_sync(ALL_LANES, lane, 5)  # broadcast
    out[1, lane] = cuda.shfl_up_sync(ALL_LANES, lane, 2)  # up
    out[2, lane] = cuda.shfl_down_sync(ALL_LANES, lane, 2)  # down
    out[3, lane] = cuda.shfl_sync(ALL_LANES, lane, (lane + 2) % 32)  # rotate
    out[4, lane] = cuda.shfl_xor_sync(ALL_LANES, lane, 1)  # butterfly


@cuda.jit(device=True)
def shuffle_within(value: Any, source: int, width: int) -> Any:
    """Reads from lane `source` of this lane's own group of `width` lanes."""
    return cuda.shfl_sync(ALL_LANES, value, cuda.laneid // width * width + source % width)


@cuda.jit
def shuffles_in_groups(width: int, out: Array) -> None:
    """A broadcast and a rotation inside each group."""
    lane = cuda.laneid
    out[0, lane] = shuffle_within(lane, 5, width)
    out[1, lane] = shuffle_within(lane, lane + 2, width)


@cuda.jit
def exchange_arrays(a: Array, out: Array) -> None:
    """Each lane holds a column of four values, and trades it with its neighbour's."""
    lane = cuda.laneid
    mine = cuda.local.array(4, np.int32)
    for k in range(4):
        mine[k] = a[k, lane]
    for k in range(4):
        mine[k] = cuda.shfl_xor_sync(ALL_LANES, mine[k], 1)
    for k in range(4):
        out[k, lane] = mine[k]


@cuda.jit
def votes(a: Array, out: Array) -> None:
    """Every lane learns what the whole warp thinks of one question."""
    lane = cuda.laneid
    positive = a[lane] > 0
    ballot = np.uint32(cuda.ballot_sync(ALL_LANES, positive))  # bit k is lane k's answer
    out[0, lane] = cuda.any_sync(ALL_LANES, positive)
    out[1, lane] = cuda.all_sync(ALL_LANES, positive)
    out[2, lane] = cuda.popc(ballot)
    out[3, lane] = cuda.popc(ballot & cuda.lanemask_lt())


@cuda.jit(device=True)
def warp_sum(value: Any) -> Any:
    """Gives lane 0 the sum over a warp. All 32 lanes must call it."""
    for step in range(5):
        value += cuda.shfl_down_sync(ALL_LANES, value, 16 >> step)
    return value


@cuda.jit
def warp_sum_inside_guard(a: Array, out: Array) -> None:
    """Wrong when `a` is shorter than the warp: the guard keeps lanes away from the shuffles."""
    lane = cuda.laneid
    if lane < a.size:
        total = warp_sum(a[lane])
        if lane == 0:
            out[0] = total
