import numpy as np

from cudalearn.chapters.parallel_patterns.components import kernels as components
from tests.chapters import Sample, floats


def samples():
    """What the joins leave depends on the order of atomics, so other tests judge the labels."""
    mask, launch = floats(11, 45) < 0.7, ((2, 2), (32, 8))
    numbers = np.arange(mask.size, dtype=np.int32).reshape(mask.shape)
    own, out = np.where(mask, numbers, -1), 0 * numbers
    yield Sample(components.number_pixels, launch, (mask, out), {1: own})
    yield Sample(components.join_pixels, launch, (mask, own.ravel()), by_turns=True)

    firsts, lefts = own.copy(), own.copy()
    for row, column in np.argwhere(mask):
        if column % 32 and mask[row, column - 1]:
            firsts[row, column], lefts[row, column] = firsts[row, column - 1], own[row, column - 1]
    yield Sample(components.number_runs, launch, (mask, out), {1: firsts})
    yield Sample(components.join_runs, launch, (mask, firsts.ravel()), by_turns=True)
    yield Sample(components.write_roots, launch, (lefts.ravel(), out), {1: firsts})

    p = np.pad(np.where(mask, own, mask.size), 1, constant_values=mask.size)
    lowest = np.min([own, p[:-2, 1:-1], p[2:, 1:-1], p[1:-1, :-2], p[1:-1, 2:]], axis=0)
    arguments = (own, out, 7, np.zeros(1, np.int32))
    yield Sample(components.spread_once, launch, arguments, {1: lowest, 3: [7]})


_FIXED_ROUNDS = "for _ in range(walls.size):\n        cuda.syncthreads()"

WRONG = {
    "steps_through_the_maze": [
        ("cuda.syncthreads()  # until this round's tile is written", "pass", "race"),
        (" and not walls[y, x]", "", "results"),
        ("(y + 1, x), ", "", "results"),
        ("while cuda.syncthreads_or(np.int32(changed)):", _FIXED_ROUNDS, "budget"),
    ],
    "patch_areas": [
        (", (y - 1, x + 1))", ")", "results"),
        ("0 <= c < columns", "c < columns", "results"),
        (
            "cuda.atomic.add(counts, root_of(parents, me), 1)",
            "counts[root_of(parents, me)] += 1",
            "race",
        ),
        (
            "    join_alike[launch]",
            "    for _ in range(9):\n        join_alike[launch]",
            "launches",
        ),
        (
            "count_at_roots[launch](parents, counts)",
            "roots = parents.copy_to_host()\n    for _ in range(10):\n"
            "        roots = roots[roots]\n"
            "    return np.bincount(roots)[roots].reshape(colours.shape)",
            "budget",
        ),
        (
            "if me < parents.size:\n        areas[me] = counts[root_of(parents, me)]",
            "for k in range(parents.size * (me == 0)):\n"
            "        areas[k] = counts[root_of(parents, k)]",
            "budget",
        ),
    ],
}
