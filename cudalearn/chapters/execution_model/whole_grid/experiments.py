from collections.abc import Iterator
from functools import partial
from typing import Any

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, matches
from cudalearn.chapters import execution_model as chapter
from cudalearn.chapters.execution_model.experiment_parts import sm_count, small_integers


def _grid_wide_sum(size: int) -> Iterator[Trial]:
    values = small_integers(size)
    ways: dict[str, Any] = {
        "a launch for each round": chapter.sum_by_relaunching,
        "one launch, with grid barriers": chapter.sum_with_grid_barrier[sm_count(), 256],
    }
    for label, way in ways.items():
        data = cuda.to_device(values)
        verify = matches(data[:1], values.sum(keepdims=True), 0)
        yield Trial(label, partial(way, data), verify, timer=timing.by_host)


EXPERIMENTS = [
    Experiment(
        "grid_wide_sum",
        "Summing 2²⁰ int32 values in 20 rounds: from asking to having the answer",
        _grid_wide_sum,
        2**20,
        1000,
        in_device_memory=False,
    )
]
