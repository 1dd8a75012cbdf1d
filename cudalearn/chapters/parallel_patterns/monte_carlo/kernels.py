"""Darts thrown at the unit square. A share of pi / 4 lands within 1 of the origin.

There is a generator's state for each thread that throws, and blocks are whole warps.
"""

from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.chapters import Array
from cudalearn.chapters.shared_memory.shuffles.kernels import warp_sum


@cuda.jit
def draw_uniform(states: Array, out: Array) -> None:
    """Thread i fills column i with the next numbers of its own sequence."""
    i = cuda.grid(1)
    if i < out.shape[1]:
        for k in range(out.shape[0]):
            out[k, i] = cuda.random.xoroshiro128p_uniform_float32(states, i)


@cuda.jit(device=True)
def is_hit(x: Any, y: Any) -> Any:
    """The fused multiply-add is spelled out, so that every back end rounds alike."""
    return cuda.fma(x, x, y * y) < np.float32(1)


@cuda.jit(device=True)
def add_to_total(total: Array, mine: Any) -> None:
    """One atomic for each warp. All 32 lanes must call it."""
    mine = warp_sum(mine)
    if cuda.laneid == 0:
        cuda.atomic.add(total, 0, mine)


@cuda.jit
def throw_darts(states: Array, darts: int, hits: Array) -> None:
    """Each thread throws `darts` darts and counts its hits in a register."""
    i, mine = cuda.grid(1), 0
    if i < states.size:
        for _ in range(darts):
            x = cuda.random.xoroshiro128p_uniform_float32(states, i)
            y = cuda.random.xoroshiro128p_uniform_float32(states, i)
            mine += is_hit(x, y)
    add_to_total(hits, mine)


@cuda.jit
def throw_darts_local(states: Array, darts: int, hits: Array) -> None:
    """The thread draws from a copy of its state, and puts that back at the end."""
    state = cuda.local.array(1, cuda.random.xoroshiro128p_type)
    i, mine = cuda.grid(1), 0
    if i < states.size:
        state[0] = states[i]
        for _ in range(darts):
            x = cuda.random.xoroshiro128p_uniform_float32(state, 0)
            y = cuda.random.xoroshiro128p_uniform_float32(state, 0)
            mine += is_hit(x, y)
        states[i] = state[0]
    add_to_total(hits, mine)


@cuda.jit
def throw_darts_from_bits(states: Array, darts: int, hits: Array) -> None:
    """One draw has 64 bits and a float32 needs 24, so the top 48 make a whole dart."""
    i, mine, unit = cuda.grid(1), 0, np.float32(2**-24)
    if i < states.size:
        for _ in range(darts):
            bits = cuda.random.xoroshiro128p_next(states, i)
            x = np.float32(np.uint32(bits >> 40)) * unit
            y = np.float32(np.uint32(bits >> 16 & 0xFFFFFF)) * unit
            mine += is_hit(x, y)
    add_to_total(hits, mine)
