"""Lessons 3.4 and 3.5: a ladder of sums. Each block adds up its piece of `data` in place."""

import math
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.execution_model.barriers.kernels import my_piece

_BLOCK_SIZES = (64, 128, 256, 512, 1024)


def _check_block_size(threads: int) -> None:
    if threads not in _BLOCK_SIZES:
        raise ValueError(f"These sums need a power of two from 64 to 1024 threads, not {threads}.")


def sum_on_gpu(kernel: Any, values: np.ndarray, threads: int = 256, per_thread: int = 1) -> Any:
    """One rung sums each block's piece, and the host adds up the few sums that are left.

    `per_thread` must be the number of elements that the kernel gives to each thread.
    """
    _check_block_size(threads)
    blocks = math.ceil(values.size / (threads * per_thread))
    sums = cuda.device_array(blocks, values.dtype)
    kernel[blocks, threads](cuda.to_device(values), sums)
    return sums.copy_to_host().sum()


@cuda.jit
def sum_neighboured(data: Array, sums: Array) -> None:
    """Each element adds its neighbour, then the sum 2 away, then the sum 4 away."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    stride = 1
    while stride < cuda.blockDim.x:
        if t % (2 * stride) == 0 and t + stride < piece.size:
            piece[t] += piece[t + stride]
        cuda.syncthreads()  # this round's sums are written
        stride *= 2
    if t == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit
def sum_neighboured_masked(data: Array, sums: Array) -> None:
    """The same threads do the same additions, chosen without a division."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    stride = 1
    while stride < cuda.blockDim.x:
        if t & (2 * stride - 1) == 0 and t + stride < piece.size:
            piece[t] += piece[t + stride]
        cuda.syncthreads()  # this round's sums are written
        stride *= 2
    if t == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit
def sum_packed(data: Array, sums: Array) -> None:
    """The same additions, done by the first threads of the block."""
    piece, t = my_piece(data, cuda.blockDim.x), cuda.threadIdx.x
    stride = 1
    while stride < cuda.blockDim.x:
        i = 2 * stride * t
        if i + stride < piece.size:
            piece[i] += piece[i + stride]
        cuda.syncthreads()  # this round's sums are written
        stride *= 2
    if t == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit(device=True)
def fold(piece: Array, stride: int) -> None:
    """Adds the second `stride` elements onto the first."""
    t = cuda.threadIdx.x
    if t < stride and t + stride < piece.size:
        piece[t] += piece[t + stride]


@cuda.jit
def sum_interleaved(data: Array, sums: Array) -> None:
    """Folds the piece in half, again and again."""
    piece = my_piece(data, cuda.blockDim.x)
    stride = cuda.blockDim.x // 2
    while stride > 0:
        fold(piece, stride)
        cuda.syncthreads()  # this round's sums are written
        stride //= 2
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit(device=True)
def gather(piece: Array, per_thread: int, threads: int) -> None:
    """Takes a piece `per_thread` times as long as the block, and adds it down to one each."""
    t = cuda.threadIdx.x
    if piece.size == per_thread * threads:  # no guards, so that the loads can all start at once
        total = piece[t]
        for k in range(1, per_thread):
            total += piece[t + k * threads]
        piece[t] = total
    else:
        for i in range(t + threads, piece.size, threads):
            piece[t] += piece[i]
    cuda.syncthreads()  # every thread's total is written


def make_sum_unrolled(per_thread: int) -> Any:
    """A kernel in which one block does the work of `per_thread` blocks."""

    @cuda.jit
    def sum_unrolled(data: Array, sums: Array) -> None:
        piece = my_piece(data, per_thread * cuda.blockDim.x)
        gather(piece, per_thread, cuda.blockDim.x)
        stride = cuda.blockDim.x // 2
        while stride > 0:
            fold(piece, stride)
            cuda.syncthreads()  # this round's sums are written
            stride //= 2
        if cuda.threadIdx.x == 0:
            sums[cuda.blockIdx.x] = piece[0]

    return sum_unrolled


@cuda.jit
def sum_last_warp_racy(data: Array, sums: Array) -> None:
    """Wrong on purpose: trusts the lanes of a warp to keep in step."""
    piece = my_piece(data, 8 * cuda.blockDim.x)
    gather(piece, 8, cuda.blockDim.x)
    stride = cuda.blockDim.x // 2
    while stride > 32:
        fold(piece, stride)
        cuda.syncthreads()  # this round's sums are written
        stride //= 2
    if cuda.threadIdx.x < 32:
        for k in range(6):
            fold(piece, 32 >> k)
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit(device=True)
def finish_in_one_warp(piece: Array, sums: Array) -> None:
    """The first warp adds up the last 64 elements, and the other warps are free to end."""
    if cuda.threadIdx.x < 32:
        for k in range(6):
            fold(piece, 32 >> k)
            cuda.syncwarp()  # this round's sums are written
    if cuda.threadIdx.x == 0:
        sums[cuda.blockIdx.x] = piece[0]


@cuda.jit
def sum_last_warp(data: Array, sums: Array) -> None:
    """Eight elements a thread, and no block-wide barriers once only one warp has work."""
    piece = my_piece(data, 8 * cuda.blockDim.x)
    gather(piece, 8, cuda.blockDim.x)
    stride = cuda.blockDim.x // 2
    while stride > 32:
        fold(piece, stride)
        cuda.syncthreads()  # this round's sums are written
        stride //= 2
    finish_in_one_warp(piece, sums)


@cuda.jit
def sum_written_out(data: Array, sums: Array) -> None:
    """No loop over strides: a block has at most 1,024 threads, so there are few cases."""
    threads = cuda.blockDim.x
    piece = my_piece(data, 8 * threads)
    gather(piece, 8, threads)
    if threads >= 1024:
        fold(piece, 512)
        cuda.syncthreads()
    if threads >= 512:
        fold(piece, 256)
        cuda.syncthreads()
    if threads >= 256:
        fold(piece, 128)
        cuda.syncthreads()
    if threads >= 128:
        fold(piece, 64)
        cuda.syncthreads()
    finish_in_one_warp(piece, sums)


def make_sum_for_block(threads: int) -> Any:
    """A kernel for blocks of exactly this size, which the compiler therefore knows."""
    _check_block_size(threads)

    @cuda.jit
    def sum_for_block(data: Array, sums: Array) -> None:
        piece = my_piece(data, 8 * threads)
        gather(piece, 8, threads)
        if threads >= 1024:
            fold(piece, 512)
            cuda.syncthreads()
        if threads >= 512:
            fold(piece, 256)
            cuda.syncthreads()
        if threads >= 256:
            fold(piece, 128)
            cuda.syncthreads()
        if threads >= 128:
            fold(piece, 64)
            cuda.syncthreads()
        finish_in_one_warp(piece, sums)

    return sum_for_block


def sum_ladder(threads: int = 256) -> dict[str, tuple[Any, int]]:
    """Each rung's kernel for blocks of this size, with the elements that it gives each thread."""
    return {
        "neighboured": (sum_neighboured, 1),
        "neighboured, masked": (sum_neighboured_masked, 1),
        "packed": (sum_packed, 1),
        "interleaved": (sum_interleaved, 1),
        **{f"unrolled by {count}": (make_sum_unrolled(count), count) for count in (2, 4, 8)},
        "last warp": (sum_last_warp, 8),
        "written out": (sum_written_out, 8),
        "block size frozen": (make_sum_for_block(threads), 8),
    }
