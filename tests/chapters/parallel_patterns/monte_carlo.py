import numpy as np

from cudalearn.chapters.parallel_patterns.monte_carlo import kernels as monte_carlo
from cudalearn.chapters.parallel_patterns.monte_carlo.exercises import uniform_float32
from cudalearn.sim.cuda.random import xoroshiro128p_dtype
from tests.chapters import Sample


def samples():
    words = np.random.default_rng(0).integers(1, 2**64, 2 * 70, dtype=np.uint64)
    states, hits = words.view(xoroshiro128p_dtype), np.zeros(1, np.int64)
    after, draws, sums = states.copy(), [], []
    for _ in range(10):
        sums.append(after["s0"] + after["s1"])
        draws.append([uniform_float32(after, i) for i in range(states.size)])
    drawn, bits = np.array(draws), np.array(sums)
    yield Sample(
        monte_carlo.draw_uniform, (2, 64), (states, 0 * drawn), {0: after, 1: drawn}, tolerance=0
    )
    inside = (np.hypot(drawn[::2], drawn[1::2]) < 1).sum()
    for kernel in (monte_carlo.throw_darts, monte_carlo.throw_darts_local):
        yield Sample(kernel, (2, 64), (states, 5, hits), {0: after, 2: [inside]})
    inside = (np.hypot(bits // 2**40, bits // 2**16 % 2**24) < 2**24).sum()
    yield Sample(
        monte_carlo.throw_darts_from_bits, (2, 64), (states, 10, hits), {0: after, 2: [inside]}
    )


WRONG = {
    "draws_to_pass_one": [
        ("range(i, trials, states.size)", "range(i, trials, cuda.gridsize(1))", "results"),
        ("(states, i)", "(states, cuda.threadIdx.x % states.size)", "race"),
        ("for step in range(5):", "for step in range(5 * (i < states.size)):", "faults"),
        (
            "draws += 1",
            "cuda.atomic.add(total, 0, 1)",
            "budget",
        ),
        (
            "if i < states.size:\n        for _ in range(i, trials, states.size):",
            "if i == 0:\n        for t in range(trials):\n            i = t % states.size",
            "loads from global memory by any one thread",
        ),
    ],
}
