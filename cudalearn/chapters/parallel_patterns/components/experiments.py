from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import timing
from cudalearn.bench.experiment import Experiment, Trial, sample
from cudalearn.chapters.parallel_patterns.components import kernels
from cudalearn.chapters.parallel_patterns.experiment_parts import returning


def labels_on_host(mask: np.ndarray) -> np.ndarray:
    """Takes each row's runs as nodes, and merges those that touch until none is left apart."""
    starts = mask & ~np.pad(mask, ((0, 0), (1, 0)))[:, :-1]
    runs, firsts = starts.cumsum().reshape(mask.shape) - 1, np.flatnonzero(starts)
    meets = mask[1:] & mask[:-1] & (starts[1:] | starts[:-1])
    pairs, roots = np.stack([runs[1:][meets], runs[:-1][meets]]), np.arange(firsts.size)
    while (pairs := pairs[:, pairs[0] != pairs[1]]).size:
        np.minimum.at(roots, pairs.max(axis=0), pairs.min(axis=0))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        pairs = roots[pairs]
    return np.where(mask, np.append(firsts[roots], -1)[runs], -1)


def _labelling(side: int) -> Iterator[Trial]:
    def spread(mask: Any) -> Any:
        return kernels.label_by_spreading(mask)[0]

    def is_right(expected: np.ndarray, labels: Any) -> bool:
        return np.array_equal(labels.copy_to_host(), expected)

    for name, mask in (("shapes", kernels.shapes(side)), ("specks", sample(side, side) < 0.3)):
        source, verify = cuda.to_device(mask), partial(is_right, labels_on_host(mask))
        for way, run, samples in (
            ("spreading", partial(spread, source), 3),
            ("uniting pixels", partial(kernels.label_by_uniting, source), 15),
            ("uniting runs", partial(kernels.label_by_uniting, source, True), 15),
        ):
            timer = partial(timing.by_host, samples=samples)
            yield returning(f"{name}, {way}", run, verify, timer=timer)


EXPERIMENTS = [Experiment("labelling", "Components of a 2048 × 2048 mask", _labelling, 2048, 20)]
