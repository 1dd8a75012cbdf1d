"""Connected components of a mask, in which pixels touch by their sides. Blocks are 32 by 8.

Pixels are numbered row by row. A component's label is its lowest number, and the background's -1.
"""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


def shapes(side: int) -> np.ndarray:
    """A square mask with a snake, a ring, a disc inside it, a cup and a box."""
    x = (np.arange(side, dtype=np.float32) + 0.5) / side
    y = x[:, None]

    def box(top: float, bottom: float, left: float, right: float) -> np.ndarray:
        return (top < y) & (y < bottom) & (left < x) & (x < right)

    snake = box(0.06, 0.94, 0.05, 0.45) & ~box(0.2, 0.43, 0, 0.32) & ~box(0.57, 0.8, 0.18, 0.5)
    cup = box(0.57, 0.94, 0.52, 0.95) & ~box(0.5, 0.83, 0.62, 0.85)
    squared = (x - 0.73) ** 2 + (y - 0.28) ** 2
    ring = (squared > 0.14**2) & (squared < 0.22**2)
    return snake | ring | (squared < 0.09**2) | cup | box(0.6, 0.76, 0.66, 0.81)


def _covering(mask: Array) -> tuple[tuple[int, int], tuple[int, int]]:
    return (-(-mask.shape[1] // 32), -(-mask.shape[0] // 8)), (32, 8)


@cuda.jit
def number_pixels(mask: Array, labels: Array) -> None:
    """Every pixel of the mask starts as a component of its own."""
    column, row = cuda.grid(2)
    if row < mask.shape[0] and column < mask.shape[1]:
        labels[row, column] = row * mask.shape[1] + column if mask[row, column] else -1


@cuda.jit
def spread_once(old: Array, new: Array, this_round: int, last_change: Array) -> None:
    """Each pixel takes the lowest label among its own and its four neighbours'."""
    column, row = cuda.grid(2)
    rows, columns = old.shape
    if row < rows and column < columns:
        lowest = mine = old[row, column]
        for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if mine >= 0 and 0 <= r < rows and 0 <= c < columns:
                theirs = old[r, c]
                if 0 <= theirs < lowest:
                    lowest = theirs
        new[row, column] = lowest
        if lowest != mine:
            last_change[0] = this_round  # all write the same, so it does not matter who is last


def label_by_spreading(mask: Array, most_rounds: int = 2**31 - 1) -> tuple[Array, int]:
    """Returns the labels, on the device, and the number of rounds that it ran."""
    launch = _covering(mask)
    old, new = cuda.device_array(mask.shape, np.int32), cuda.device_array(mask.shape, np.int32)
    last_change, rounds = cuda.to_device(np.zeros(1, np.int32)), 0
    number_pixels[launch](mask, old)
    while rounds < most_rounds and last_change.copy_to_host()[0] == rounds:
        rounds += 1
        spread_once[launch](old, new, rounds, last_change)
        old, new = new, old
    return old, rounds


@cuda.jit(device=True)
def root_of(parents: Array, node: Any) -> Any:
    """Climbs to the root while other threads change the tree, and shortens the path on the way."""
    parent = cuda.atomic.add(parents, node, 0)  # an atomic read
    while parent != node:
        grandparent = cuda.atomic.add(parents, parent, 0)
        if grandparent != parent:
            cuda.atomic.min(parents, node, grandparent)
        node, parent = parent, grandparent
    return node


@cuda.jit(device=True)
def unite(parents: Array, a: Any, b: Any) -> None:
    """Hangs the higher of two roots under the lower, provided that it is still a root."""
    while True:
        a, b = root_of(parents, a), root_of(parents, b)
        low, high = min(a, b), max(a, b)
        if low == high or cuda.atomic.cas(parents, high, high, low) == high:
            return


@cuda.jit
def join_pixels(mask: Array, parents: Array) -> None:
    """Each pixel unites with its neighbours to the left and above."""
    column, row = cuda.grid(2)
    rows, columns = mask.shape
    if row < rows and column < columns and mask[row, column]:
        me = row * columns + column
        if column > 0 and mask[row, column - 1]:
            unite(parents, me, me - 1)
        if row > 0 and mask[row - 1, column]:
            unite(parents, me, me - columns)


@cuda.jit
def write_roots(parents: Array, labels: Array) -> None:
    """Nothing changes the trees any more, so plain reads will do."""
    column, row = cuda.grid(2)
    if row < labels.shape[0] and column < labels.shape[1]:
        node = parents[row * labels.shape[1] + column]
        while node >= 0 and parents[node] != node:
            node = parents[node]
        labels[row, column] = node


@cuda.jit
def number_runs(mask: Array, labels: Array) -> None:
    """Every pixel starts under the first pixel of its run, as far as its own warp can see."""
    column, row = cuda.grid(2)
    inside = row < mask.shape[0] and column < mask.shape[1]
    filled = inside and mask[row, column]
    gaps = np.uint32(cuda.ballot_sync(0xFFFFFFFF, not filled) & cuda.lanemask_lt())
    first_lane = 32 - np.int32(cuda.clz(gaps))  # just past the nearest gap on the left
    if inside:
        me = row * mask.shape[1] + column
        labels[row, column] = me - cuda.laneid + first_lane if filled else -1


@cuda.jit
def join_runs(mask: Array, parents: Array) -> None:
    """Unites only where a run crosses into another warp, or first meets a run above it."""
    column, row = cuda.grid(2)
    rows, columns = mask.shape
    if row < rows and column < columns and mask[row, column]:
        me = row * columns + column
        left = column > 0 and mask[row, column - 1]
        if left and cuda.laneid == 0:
            unite(parents, me, me - 1)
        if row > 0 and mask[row - 1, column] and not (left and mask[row - 1, column - 1]):
            unite(parents, me, me - columns)


def label_by_uniting(mask: Array, by_runs: bool = False) -> Array:
    """Three launches, whatever the shapes. Returns the labels, on the device."""
    number, join = (number_runs, join_runs) if by_runs else (number_pixels, join_pixels)
    launch = _covering(mask)
    parents, labels = (
        cuda.device_array(mask.size, np.int32),
        cuda.device_array(mask.shape, np.int32),
    )
    number[launch](mask, parents.reshape(mask.shape))
    join[launch](mask, parents)
    write_roots[launch](parents, labels)
    return labels
