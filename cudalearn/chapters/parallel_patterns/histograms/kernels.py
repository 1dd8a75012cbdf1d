"""Atomics, and histograms of uint8 values. A histogram kernel adds to 256 int32 `counts`."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def histogram_racy(a: Array, counts: Array) -> None:
    """Wrong: two threads may read the same count, and then one undoes the other's work."""
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        counts[a[i]] += 1


@cuda.jit
def histogram_global(a: Array, counts: Array) -> None:
    """Each element is one atomic addition in global memory."""
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, a[i], 1)


@cuda.jit
def histogram_private(a: Array, counts: Array) -> None:
    """Each block counts in shared memory, and adds its counts to the result at the end."""
    own = cuda.shared.array(256, np.int32)
    for k in range(cuda.threadIdx.x, 256, cuda.blockDim.x):
        own[k] = 0
    cuda.syncthreads()  # until every bin is cleared
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(own, a[i], 1)
    cuda.syncthreads()  # until the whole block has counted
    for k in range(cuda.threadIdx.x, 256, cuda.blockDim.x):
        cuda.atomic.add(counts, k, own[k])


@cuda.jit
def histogram_weighted(a: Array, counts: Array, weight: int) -> None:
    """The same, but each element counts for `weight`, which the compiler does not know."""
    own = cuda.shared.array(256, np.int32)
    for k in range(cuda.threadIdx.x, 256, cuda.blockDim.x):
        own[k] = 0
    cuda.syncthreads()  # until every bin is cleared
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(own, a[i], weight)
    cuda.syncthreads()  # until the whole block has counted
    for k in range(cuda.threadIdx.x, 256, cuda.blockDim.x):
        cuda.atomic.add(counts, k, own[k])


@cuda.jit(device=True)
def take_if_there(stock: Array, index: int, amount: int) -> Any:
    """Subtracts from stock[index] atomically, unless too little is left. Says whether it did."""
    seen = cuda.atomic.add(stock, index, 0)  # an atomic read
    while seen >= amount:
        found = cuda.atomic.cas(stock, index, seen, seen - amount)
        if found == seen:
            return True
        seen = found  # another thread came first: think again
    return False


@cuda.jit
def book_seats(seats: Array, wanted: Array, booked: Array) -> None:
    """Each thread books all the seats that its party wants, or none."""
    i = cuda.grid(1)
    if i < wanted.size:
        booked[i] = take_if_there(seats, 0, wanted[i])
