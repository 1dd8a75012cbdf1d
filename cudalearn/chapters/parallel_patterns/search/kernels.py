"""Binary search in a sorted table, with a thread for each query."""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit(device=True)
def count_below(table: Array, query: Any, or_equal: bool) -> int:
    """How many elements of a sorted table are less than the query, or else not greater."""
    low, high = 0, table.size  # the answer is from low to high
    while low < high:
        middle = (low + high) >> 1
        counts = table[middle] <= query if or_equal else table[middle] < query
        if counts:
            low = middle + 1
        else:
            high = middle
    return low


@cuda.jit
def search_plain(table: Array, queries: Array, out: Array) -> None:
    """np.searchsorted(table, queries)."""
    i = cuda.grid(1)
    if i < queries.size:
        out[i] = count_below(table, queries[i], False)


@cuda.jit
def search_in_step(table: Array, queries: Array, out: Array) -> None:
    """Every lane takes the same steps, whatever its query. The table must not be empty."""
    i = cuda.grid(1)
    if i < queries.size:
        query, low, length = queries[i], 0, table.size
        while length > 1:
            half = length >> 1
            low += half * (table[low + half] < query)
            length -= half
        out[i] = low + (table[low] < query)


def by_levels(table: np.ndarray) -> np.ndarray:
    """A sorted table as a tree: the middle at 1, and the children of k at 2k and 2k + 1."""
    size = 1 << table.size.bit_length()
    largest = np.inf if table.dtype.kind == "f" else np.iinfo(table.dtype).max
    padded = np.full(size, largest, table.dtype)
    padded[1 : table.size + 1] = table
    gaps = [size >> level for level in range(table.size.bit_length())]
    return np.concatenate([padded[:1], *(padded[gap // 2 :: gap] for gap in gaps)])


@cuda.jit
def search_by_levels(tree: Array, queries: Array, out: Array) -> None:
    """Walks down what `by_levels` made. The turns that it takes spell the answer in binary."""
    i = cuda.grid(1)
    if i < queries.size:
        query, k = queries[i], 1
        while k < tree.size:
            k = 2 * k + (tree[k] < query)
        out[i] = k - tree.size


@cuda.jit
def merge_by_rank(a: Array, b: Array, out: Array) -> None:
    """Merges two sorted arrays. Each element counts those that must come before it."""
    i = cuda.grid(1)
    if i < a.size:
        out[i + count_below(b, a[i], False)] = a[i]
    if i < b.size:
        out[i + count_below(a, b[i], True)] = b[i]  # on a tie, `a` goes first
