"""Packs the float32 values of `a` that are over a limit into `out`. Blocks have 256 threads.

A `count` must start at 0. Keepers for which `out` has no room are counted, but not written.
"""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.parallel_patterns.scans.kernels import block_scan, scan_in_passes
from cudalearn.chapters.shared_memory.shuffles.kernels import ALL_LANES


@cuda.jit
def keep_by_thread(a: Array, limit: Any, out: Array, count: Array) -> None:
    """Each keeper takes a ticket, and the ticket is its place."""
    i = cuda.grid(1)
    if i < a.size and a[i] > limit:
        place = cuda.atomic.add(count, 0, 1)
        if place < out.size:
            out[place] = a[i]


@cuda.jit
def keep_by_warp(a: Array, limit: Any, out: Array, count: Array) -> None:
    """Lane 0 reserves places for the whole warp, and a ballot shares them out."""
    i = cuda.grid(1)
    keep = i < a.size and a[i] > limit
    ballot, first = np.uint32(cuda.ballot_sync(ALL_LANES, keep)), np.int32(0)
    if cuda.laneid == 0 and ballot != 0:
        first = cuda.atomic.add(count, 0, np.int32(cuda.popc(ballot)))
    place = cuda.shfl_sync(ALL_LANES, first, 0) + np.int32(cuda.popc(ballot & cuda.lanemask_lt()))
    if keep and place < out.size:
        out[place] = a[i]


@cuda.jit
def keep_by_block(a: Array, limit: Any, out: Array, count: Array) -> None:
    """The last thread reserves places for the whole block, and a scan shares them out."""
    first = cuda.shared.array(1, np.int32)
    i = cuda.grid(1)
    keep = i < a.size and a[i] > limit
    so_far = np.int32(block_scan(np.float32(keep)))
    if cuda.threadIdx.x == cuda.blockDim.x - 1:
        first[0] = cuda.atomic.add(count, 0, so_far)
    cuda.syncthreads()  # until the block knows where its places start
    place = first[0] + so_far - 1
    if keep and place < out.size:
        out[place] = a[i]


@cuda.jit
def keep_unrolled(a: Array, limit: Any, out: Array, count: Array) -> None:
    """The same with eight elements for each thread, so that one atomic serves 2,048."""
    first, held = cuda.shared.array(1, np.int32), cuda.local.array(8, np.float32)
    start, mine = 2048 * cuda.blockIdx.x + cuda.threadIdx.x, 0
    for k in range(8):
        held[k] = a[start + 256 * k] if start + 256 * k < a.size else np.float32(np.nan)
    for k in range(8):
        mine += held[k] > limit  # NaN is over no limit
    so_far = np.int32(block_scan(np.float32(mine)))
    if cuda.threadIdx.x == 255:
        first[0] = cuda.atomic.add(count, 0, so_far)
    cuda.syncthreads()  # until the block knows where its places start
    place = first[0] + so_far - mine
    for k in range(8):
        if held[k] > limit and place < out.size:
            out[place] = held[k]
            place += 1


@cuda.jit
def flag_keepers(a: Array, limit: Any, flags: Array) -> None:
    """1 for a keeper, and 0 for any other element."""
    i = cuda.grid(1)
    if i < a.size:
        flags[i] = a[i] > limit


@cuda.jit
def scatter_keepers(a: Array, limit: Any, so_far: Array, out: Array) -> None:
    """`so_far` is the scan of the flags, so it counts the keeper itself too."""
    i = cuda.grid(1)
    if i < a.size and a[i] > limit:
        place = np.int32(so_far[i]) - 1
        if place < out.size:
            out[place] = a[i]


def _require_size(name: str, array: Array, size: int) -> None:
    if array.size != size:
        raise ValueError(f"`{name}` must have {size:,} elements, not {array.size:,}.")


def _last_count(so_far: Array) -> int:
    count = int(so_far[so_far.size - 1])
    if count >= 2**24:
        raise OverflowError("A float32 scan counts exactly only below 2**24. Compact in parts.")
    return count


def compact_by_flags(a: Array, limit: Any, out: Array, flags: Array, scratch: list[Array]) -> int:
    """Keeps the order, and returns the count. `scratch` is for the scan of the float32 flags."""
    blocks = (a.size + 255) // 256
    _require_size("flags", flags, a.size)
    flag_keepers[blocks, 256](a, limit, flags)
    scan_in_passes(flags, flags, scratch)
    scatter_keepers[blocks, 256](a, limit, flags, out)
    return _last_count(flags)


@cuda.jit
def count_keepers(a: Array, limit: Any, counts: Array) -> None:
    """One count for each block, from a barrier that also adds up a flag."""
    i = cuda.grid(1)
    count = cuda.syncthreads_count(np.int32(i < a.size and a[i] > limit))
    if cuda.threadIdx.x == 0:
        counts[cuda.blockIdx.x] = count


@cuda.jit
def scatter_by_block(a: Array, limit: Any, ends: Array, out: Array) -> None:
    """`ends` is the scan of the blocks' counts, so a block starts where the one before it ends."""
    i, block = cuda.grid(1), cuda.blockIdx.x
    first = np.int32(ends[block - 1]) if block > 0 else np.int32(0)
    keep = i < a.size and a[i] > limit
    place = first + np.int32(block_scan(np.float32(keep))) - 1
    if keep and place < out.size:
        out[place] = a[i]


def compact_by_counts(a: Array, limit: Any, out: Array, counts: Array, scratch: list[Array]) -> int:
    """The same result, from a scan of one float32 count for each block."""
    blocks = (a.size + 255) // 256
    _require_size("counts", counts, blocks)
    count_keepers[blocks, 256](a, limit, counts)
    scan_in_passes(counts, counts, scratch)
    scatter_by_block[blocks, 256](a, limit, counts, out)
    return _last_count(counts)
