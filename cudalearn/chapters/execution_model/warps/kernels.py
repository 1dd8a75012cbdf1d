# ruff: noqa: SIM108 (each side of a branch needs a line of its own in the pictures)

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array


@cuda.jit
def collatz(starts: Array, out: Array) -> None:
    """Counts the steps from each number down to 1. Every thread goes its own way."""
    i = cuda.grid(1)
    if i < out.size:
        n, steps = starts[i], 0
        while n > 1:
            if n % 2 == 0:
                n = n // 2
            else:
                n = 3 * n + 1
            steps += 1
        out[i] = steps


@cuda.jit
def lane_numbers(out: Array) -> None:
    """Each thread of one 2-D block asks the hardware for its lane."""
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = cuda.laneid


def make_two_ways(group: int, steps: int) -> Any:
    """A kernel whose threads take turns, `group` at a time, at two jobs of `steps` steps."""
    each = min(steps, 64)  # the compiler writes a short loop out, so that looping costs nothing
    rounds, rest = divmod(steps, each)
    if rest:
        raise ValueError(f"More than 64 steps must be a multiple of 64, and {steps} is not.")

    @cuda.jit
    def two_ways(a: Array, out: Array) -> None:
        i = cuda.grid(1)
        if i < out.size:
            x = a[i]
            if (i // group) % 2 == 0:
                for _ in range(rounds):
                    for _ in range(each):
                        x = x * np.float32(0.99) + np.float32(0.01)
            else:
                for _ in range(rounds):
                    for _ in range(each):
                        x = x * x - np.float32(0.5)
            out[i] = x

    return two_ways


@cuda.jit
def split_by_thread(a: Array, out: Array) -> None:
    """Even threads go one way, and odd threads the other."""
    i = cuda.grid(1)
    if i < out.size:
        x = a[i]
        if i % 2 == 0:
            x = x + x
        else:
            x = x * x
        out[i] = x


@cuda.jit
def split_by_warp(a: Array, out: Array) -> None:
    """Even warps go one way, and odd warps the other."""
    i = cuda.grid(1)
    if i < out.size:
        x = a[i]
        if (i // 32) % 2 == 0:
            x = x + x
        else:
            x = x * x
        out[i] = x
