import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial
from cudalearn.chapters.parallel_patterns.experiment_parts import require, returning
from cudalearn.chapters.parallel_patterns.monte_carlo import kernels


def _darts(size: int) -> Iterator[Trial]:
    threads = max(size // 4096, 256)
    make = partial(cuda.random.create_xoroshiro128p_states, threads, seed=1)
    states, hits = make(), cuda.to_device(np.zeros(1, np.int64))
    first = states.copy_to_host()

    def verify() -> None:
        share = math.pi / 4
        require(abs(hits[0] / size - share) < 5 * math.sqrt(share * (1 - share) / size))

    for kernel, throwers in (
        (kernels.throw_darts, threads // 64),
        (kernels.throw_darts, threads),
        (kernels.throw_darts_local, threads),
        (kernels.throw_darts_from_bits, threads),
    ):
        hits[0] = 0
        run = partial(kernel[-(-throwers // 256), 256], states[:throwers], size // throwers, hits)
        yield Trial(f"{kernel.__name__}, {throwers:,} threads", run, verify)

    def is_the_same(made: Any) -> bool:
        return made.copy_to_host().tobytes() == first.tobytes()

    timer = partial(timing.by_host, samples=3)
    yield returning(f"making {threads:,} states", make, is_the_same, timer=timer)


EXPERIMENTS = [Experiment("darts", "Throwing 2³⁰ darts", _darts, 2**30, 1024)]
