"""Inclusive prefix sums of float32 values: of each block's own piece, and then of a whole array."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory.shuffles.kernels import ALL_LANES


@cuda.jit
def scan_doubling(a: Array, out: Array) -> None:
    """Hillis and Steele's scan: in each round, every sum reaches twice as far back."""
    tile = cuda.shared.array(1024, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = a[i] if i < a.size else np.float32(0)
    gap = 1
    while gap < cuda.blockDim.x:
        cuda.syncthreads()  # until the last round's sums are written
        earlier = tile[t - gap] if t >= gap else np.float32(0)
        cuda.syncthreads()  # until they have been read
        if t >= gap:
            tile[t] += earlier
        gap *= 2
    if i < a.size:
        out[i] = tile[t]


@cuda.jit
def scan_up_and_down(a: Array, out: Array) -> None:
    """Brent and Kung's scan: sum up a tree, then hand its sums down to the places between."""
    tile = cuda.shared.array(1024, np.float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = a[i] if i < a.size else np.float32(0)
    gap = 1
    while 2 * gap <= cuda.blockDim.x:
        cuda.syncthreads()  # until the last round's sums are written
        end = 2 * gap * (t + 1) - 1
        if end < cuda.blockDim.x:
            tile[end] += tile[end - gap]
        gap *= 2
    while gap > 1:
        gap //= 2
        cuda.syncthreads()  # likewise
        end = 2 * gap * (t + 1) - 1
        if end + gap < cuda.blockDim.x:
            tile[end + gap] += tile[end]
    cuda.syncthreads()  # until every element is finished
    if i < a.size:
        out[i] = tile[t]


@cuda.jit(device=True)
def warp_scan(value: Any) -> Any:
    """The sum of this lane's value and those below it. All 32 lanes must call it."""
    for gap in (1, 2, 4, 8, 16):
        earlier = cuda.shfl_up_sync(ALL_LANES, value, gap)
        if cuda.laneid >= gap:
            value += earlier
    return value


@cuda.jit(device=True)
def block_scan(value: Any) -> Any:
    """The same over a block of whole warps. Put a barrier between two calls."""
    totals = cuda.shared.array(32, np.float32)
    warp, lane = cuda.threadIdx.x // 32, cuda.laneid
    value = warp_scan(value)
    if lane == 31:
        totals[warp] = value
    cuda.syncthreads()  # until every warp has left its total
    if warp == 0:
        totals[lane] = warp_scan(totals[lane] if lane < cuda.blockDim.x // 32 else np.float32(0))
    cuda.syncthreads()  # until the totals are running totals
    return value + totals[warp - 1] if warp > 0 else value


@cuda.jit
def scan_shuffled(a: Array, out: Array) -> None:
    """Scan each warp, scan the warps' totals, and add."""
    i = cuda.grid(1)
    total = block_scan(a[i] if i < a.size else np.float32(0))
    if i < a.size:
        out[i] = total


@cuda.jit
def scan_and_total(a: Array, out: Array, totals: Array) -> None:
    """`scan_shuffled`, which also leaves the total of each piece."""
    i = cuda.grid(1)
    total = block_scan(a[i] if i < a.size else np.float32(0))
    if i < a.size:
        out[i] = total
    if cuda.threadIdx.x == cuda.blockDim.x - 1:
        totals[cuda.blockIdx.x] = total


@cuda.jit
def add_carries(out: Array, totals: Array) -> None:
    """Given the scanned totals, adds to each piece all that came before it."""
    i = cuda.grid(1)
    if cuda.blockIdx.x > 0 and i < out.size:
        out[i] += totals[cuda.blockIdx.x - 1]


def scan_scratch(size: int) -> list[Array]:
    """Room for the pieces' totals, for the totals of those, and so on down to one."""
    blocks = (size + 255) // 256
    return [cuda.device_array(blocks, np.float32), *(scan_scratch(blocks) if blocks > 1 else [])]


def scan_in_passes(a: Array, out: Array, scratch: list[Array]) -> None:
    """Scans a whole device array. `scratch` is from `scan_scratch(a.size)`, and can be reused."""
    blocks, totals = (a.size + 255) // 256, scratch[0]
    scan_and_total[blocks, 256](a, out, totals)
    if blocks > 1:
        scan_in_passes(totals, totals, scratch[1:])
        add_carries[blocks, 256](out, totals)


@cuda.jit(device=True)
def hand_on(piece: int, own_total: Any, totals: Array, ready: Array) -> Any:
    """Waits for the total of all earlier pieces, posts it with this one's added, and returns it."""
    carry = np.float32(0)
    if piece > 0:
        while cuda.atomic.add(ready, piece - 1, 0) == 0:  # an atomic read
            pass
        cuda.threadfence()  # read the total only after the flag
        carry = totals[piece - 1]
    totals[piece] = carry + own_total
    cuda.threadfence()  # whoever sees my flag also sees my total
    cuda.atomic.exch(ready, piece, 1)
    return carry


@cuda.jit
def scan_chained(a: Array, out: Array, tickets: Array, totals: Array, ready: Array) -> None:
    """Blocks take pieces in the order in which they start, and pass a running total along."""
    piece, carry = cuda.shared.array(1, np.int32), cuda.shared.array(1, np.float32)
    t = cuda.threadIdx.x
    if t == 0:
        piece[0] = cuda.atomic.add(tickets, 0, 1)
    cuda.syncthreads()  # until the block knows its piece
    i = piece[0] * cuda.blockDim.x + t
    total = block_scan(a[i] if i < a.size else np.float32(0))
    if t == cuda.blockDim.x - 1:  # this thread has the total of the piece
        carry[0] = hand_on(piece[0], total, totals, ready)
    cuda.syncthreads()  # until the carry has come
    if i < a.size:
        out[i] = carry[0] + total


def scan_in_one_pass(a: Array, out: Array) -> None:
    """Scans a whole device array in one launch, which needs its counter and flags at zero."""
    blocks = (a.size + 1023) // 1024
    tickets, ready = (cuda.to_device(np.zeros(size, np.int32)) for size in (1, blocks))
    scan_chained[blocks, 1024](a, out, tickets, cuda.device_array(blocks, np.float32), ready)
