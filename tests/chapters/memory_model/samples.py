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
