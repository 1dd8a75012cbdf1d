"""`numba.cuda.random`: Blackman and Vigna's xoroshiro128+, giving the same numbers as on a GPU."""

import math
from typing import Any

import numba
import numpy as np

from cudalearn.sim.host.kernels import jit
from cudalearn.sim.host.memory_api import device_array

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = numba.from_dtype(xoroshiro128p_dtype)

_JUMP = (np.uint64(0xBEAC0467EBA5FACB), np.uint64(0xD86B048B86AA9922))
"""The polynomial that advances a state by 2**64 steps."""
_SPLITMIX = tuple(map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)))
_device_function = jit(device=True)


def _seeded(seed: Any) -> Any:
    mixed = np.uint64(seed) + _SPLITMIX[0]
    mixed = (mixed ^ mixed >> np.uint64(30)) * _SPLITMIX[1]
    mixed = (mixed ^ mixed >> np.uint64(27)) * _SPLITMIX[2]
    return mixed ^ mixed >> np.uint64(31)


def _stepped(first: Any, second: Any) -> Any:
    both = first ^ second
    turned = first << np.uint64(55) | first >> np.uint64(9)
    return turned ^ both ^ both << np.uint64(14), both << np.uint64(36) | both >> np.uint64(28)


_seeded_on_device, _stepped_on_device = _device_function(_seeded), _device_function(_stepped)


@_device_function
def init_xoroshiro128p_state(states: Any, index: Any, seed: Any) -> None:
    state = states[np.int64(index)]
    state.s0 = state.s1 = _seeded_on_device(seed)


@_device_function
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    state = states[np.int64(index)]
    first, second = state.s0, state.s1
    state.s0, state.s1 = _stepped_on_device(first, second)
    return first + second


@_device_function
def xoroshiro128p_jump(states: Any, index: Any) -> None:
    state = states[np.int64(index)]
    first, second = state.s0, state.s1
    far_first = far_second = np.uint64(0)
    for bit in range(128):
        if _JUMP[bit // 64] >> np.uint64(bit % 64) & np.uint64(1):
            far_first, far_second = far_first ^ first, far_second ^ second
        first, second = _stepped_on_device(first, second)
    state.s0, state.s1 = far_first, far_second


@_device_function
def uint64_to_unit_float64(x: Any) -> Any:
    return (np.uint64(x) >> np.uint64(11)) * 2.0**-53


@_device_function
def uint64_to_unit_float32(x: Any) -> Any:
    return np.float32(uint64_to_unit_float64(x))


@_device_function
def rotl(x: Any, k: Any) -> Any:
    return np.uint64(x) << np.uint64(k) | np.uint64(x) >> np.uint64(64 - k)


@_device_function
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    return uint64_to_unit_float64(xoroshiro128p_next(states, index))


@_device_function
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    return np.float32(xoroshiro128p_uniform_float64(states, index))


@_device_function
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    radius = math.sqrt(np.float32(-2) * math.log(xoroshiro128p_uniform_float32(states, index)))
    return radius * math.cos(np.float32(math.tau) * xoroshiro128p_uniform_float32(states, index))


@_device_function
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    # numba-cuda draws float32 here too.
    radius = math.sqrt(-2.0 * math.log(xoroshiro128p_uniform_float32(states, index)))
    return radius * math.cos(math.tau * xoroshiro128p_uniform_float32(states, index))


def _transformed(matrix: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Applies a linear map over GF(2). Row k of `matrix` is the image of bit k alone."""
    result = np.zeros_like(states)
    for bit, image in enumerate(matrix):
        result ^= (states[:, bit // 64, None] >> np.uint64(bit % 64) & np.uint64(1)) * image
    return result


def _jump_matrix() -> np.ndarray:
    walking = np.packbits(np.eye(128, dtype=np.uint8), axis=1, bitorder="little").view("<u8")
    matrix = np.zeros_like(walking)
    for bit in range(128):
        if int(_JUMP[bit // 64]) >> bit % 64 & 1:
            matrix ^= walking
        walking = np.stack(_stepped(*walking.T), axis=1)
    return matrix


def init_xoroshiro128p_states_cpu(states: np.ndarray, seed: int, subsequence_start: int) -> None:
    """State k is the seed's, jumped `subsequence_start + k` times."""
    with np.errstate(over="ignore"):
        found = np.full((1, 2), _seeded(seed % 2**64))
    count, skip, matrix = len(states), int(subsequence_start), _jump_matrix()
    # Squaring the matrix doubles the jump, so the work is a few whole-array steps.
    while skip or len(found) < count:
        if skip & 1:
            found = _transformed(matrix, found)
        if len(found) < count:
            found = np.concatenate([found, _transformed(matrix, found)])
        skip, matrix = skip >> 1, _transformed(matrix, matrix)
    states[:] = found[:count].view(xoroshiro128p_dtype).ravel()


def init_xoroshiro128p_states(
    states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> None:
    on_host = np.empty(len(states), xoroshiro128p_dtype)
    init_xoroshiro128p_states_cpu(on_host, seed, subsequence_start)
    states.copy_to_device(on_host, stream=stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: Any = 0
) -> Any:
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
