import numpy as np

from cudalearn import cuda
from cudalearn.chapters import memory_model as chapter
from cudalearn.intrinsics import ldg
from tests.chapters import Sample, floats


def zeros(*shape):
    return np.zeros(shape, np.float32)


def smoothed_ring(a, rounds, step):
    ring = np.outer(np.arange(chapter.RING), a)
    for k in list(range(chapter.RING)) * rounds:
        ring[k] = (ring[k] + ring[(k + step) % chapter.RING]) / 2
    return ring[-1]


def samples():
    a, out = floats(1003), zeros(1003)
    indices = np.random.default_rng(0).integers(0, 1003, 1003, dtype=np.int32)
    yield Sample(chapter.look_up, (8, 128), (a, indices, out), {2: a[indices]})
    for label, load in (("ldg", ldg), ("ldcg", cuda.ldcg)):
        yield Sample(
            chapter.make_look_up(load), (8, 128), (a, indices, out), {2: a[indices]}, label
        )
    yield Sample(chapter.every_space, (8, 128), (a, out), {1: 0.75 * a})
    yield Sample(chapter.ring_constant_index, (8, 128), (a, 2, out), {2: smoothed_ring(a, 2, 1)})
    yield Sample(chapter.ring_variable_index, (8, 128), (a, 2, 5, out), {3: smoothed_ring(a, 2, 5)})
    yield Sample(chapter.read_offset, (8, 128), (a, 11, zeros(992)), {2: a[11:]})
    yield Sample(chapter.write_offset, (8, 128), (a, 3, zeros(1006)), {2: np.r_[0, 0, 0, a]})
    yield Sample(chapter.read_strided, (3, 128), (a, 3, zeros(335)), {2: a[::3]})

    vx, vy, vz, mass = fields = floats(4, 1003)
    particles = np.ascontiguousarray(fields.T).view(chapter.PARTICLE).ravel()
    energy = mass * (vx**2 + vy**2 + vz**2) / 2
    yield Sample(chapter.momentum_aos, (8, 128), (particles, out), {1: mass * vx})
    yield Sample(chapter.momentum_soa, (8, 128), (vx, mass, out), {2: mass * vx})
    yield Sample(chapter.energy_aos, (8, 128), (particles, out), {1: energy})
    yield Sample(chapter.energy_soa, (8, 128), (vx, vy, vz, mass, out), {4: energy})

    yield Sample(chapter.copy_plain, (8, 128), (a, out), {1: a})
    for kernel in (chapter.copy_unrolled, chapter.copy_neighbours, chapter.copy_wide):
        yield Sample(kernel, (4, 64), (a, out), {1: a})
    yield Sample(chapter.add_wide, (4, 64), (a, a * a, out), {2: a + a * a})

    m = floats(150, 21)
    across, down = ((1, 19), (32, 8)), ((5, 3), (32, 8))
    yield Sample(chapter.copy_by_rows, across, (m, zeros(150, 21)), {1: m})
    yield Sample(chapter.copy_by_columns, down, (m, zeros(150, 21)), {1: m})
    for kernel, launch in (
        (chapter.transpose_by_rows, across),
        (chapter.transpose_by_columns, down),
        (chapter.transpose_unrolled, ((2, 3), (32, 8))),
        (chapter.transpose_diagonal, down),
    ):
        yield Sample(kernel, launch, (m, zeros(21, 150)), {1: m.T})


WRONG = {
    "column_totals": [
        ("total += a[row, column]", "total += a[row, column]; out[column] = total", "budget"),
        ("np.float32(0)", "out[column]", "uninitialized-read"),
    ],
    "commonest_digit": [
        ("counts[digit] = 0", "pass", "uninitialized-read"),
        ("counts[digit] > counts[best]", "counts[digit] >= counts[best]", "results"),
        (
            "counts[digits[row, column]] += 1",
            "for d in range(10): counts[d] += digits[row, column] == d",
            "budget",
        ),
    ],
    "pack_the_pieces": [
        (
            "np.concatenate(pieces)",
            "np.concatenate([cuda.to_device(p).copy_to_host() for p in pieces])",
            "budget",
        ),
        ("(packed.size + 255) // 256", "1", "results"),
    ],
    "leave_it_on_the_host": [
        ("(reachable, ", "(cuda.to_device(table), ", "budget"),
        ("out.copy_to_host()", "table[indices + 1] - table[indices]", "host"),
    ],
    "delay_signal": [
        (
            "elif i < out.size:\n        out[i] = a[i - delay]",
            "if i < a.size:\n        out[i + delay] = a[i]",
            "sectors per store",
        ),
        ("out[i] = 0", "pass", "results"),
        ("elif i < out.size", "else", "out-of-bounds"),
    ],
    "tint_pixels": [
        (
            "cuda.grid(1), out.size, cuda.gridsize(1)",
            "3 * cuda.grid(1), min(3 * cuda.grid(1) + 3, out.size)",
            "sectors per store",
        ),
        ("out.size", "out.shape[0]", "results"),
    ],
    "choose_the_layout": [
        ("np.ascontiguousarray(points.T)", "points.T", "sectors per load of float32"),
        ("np.ascontiguousarray(points.T)", "points.reshape(points.shape[::-1])", "results"),
        ("(out.size + 255) // 256, 256", "out.size, 1", "threads in a block"),
    ],
    "sums_of_four": [
        ("load4(a, 4 * i)", "a[4 * i], a[4 * i + 1], a[4 * i + 2], a[4 * i + 3]", "budget"),
        ("4 * i + 3 < a.size", "4 * i < a.size", "out-of-bounds"),
        ("load4(a, 4 * i)", "load4(a, i)", "misaligned-access"),
    ],
    "turn_anticlockwise": [
        ("x, y = cuda.grid(2)", "y, x = cuda.grid(2)", "sectors per store"),
        ("a[x, a.shape[1] - 1 - y]", "a[a.shape[0] - 1 - x, y]", "results"),
    ],
    "transpose_in_patches": [
        ("out[y, x] =", "y, x = divmod(cuda.grid(1), out.shape[1]); out[y, x] =", "budget"),
        ("out.shape[1] // 8", "out.shape[0] // 8", "out-of-bounds"),
    ],
    "take_turns": [
        ("cuda.synchronize()\n    launch", "launch", "race"),
        ("cuda.synchronize()\n    return", "return", "race"),
        ("cuda.managed_array(a.size, np.float32)", "a.copy()", "budget"),
    ],
}
