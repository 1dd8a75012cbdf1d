from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.experiment import Experiment, Trial, matches, sample
from cudalearn.chapters import cuda_c_and_beyond as chapter
from cudalearn.chapters import programming_model, shared_memory
from cudalearn.chapters.cuda_c_and_beyond.sources import code_in

_SOURCES = {name: code_in(f"{name}.cu") for name in ("add", "add_wide", "transpose", "sum")}


def _in_c(name: str) -> Callable[..., None]:
    return chapter.c_kernel(_SOURCES[name], name)


def _adds(size: int, rungs: int) -> Iterator[Trial]:
    a = sample(size)
    arrays = cuda.to_device(a), cuda.to_device(a + 1), cuda.device_array_like(a)
    verify, n = matches(arrays[2], a + (a + 1)), np.int32(size)
    blocks, fewer = -(-size // 256), -(-size // 1024)
    for label, launch, sizes in [
        ("add, Numba", programming_model.add[blocks, 256], []),
        ("add, CUDA C", partial(_in_c("add"), blocks, 256), [n]),
        ("add_unsigned, Numba", chapter.add_unsigned[blocks, 256], []),
        ("add_wide, Numba", chapter.add_wide[fewer, 256], []),
        ("add_wide, CUDA C", partial(_in_c("add_wide"), fewer, 256), [n]),
    ][:rungs]:
        yield Trial(label, partial(launch, *arrays, *sizes), verify, 3 * a.nbytes)


def _two_languages(side: int) -> Iterator[Trial]:
    yield from _adds(side * side, 2)

    a = sample(side, side)
    source, out, grid = cuda.to_device(a), cuda.device_array_like(a), (-(-side // 32),) * 2
    verify = matches(out, np.ascontiguousarray(a.T))
    run = partial(shared_memory.transpose_unrolled[grid, (32, 8)], source, out)
    yield Trial("transpose, Numba", run, verify, 2 * a.nbytes)
    run = partial(_in_c("transpose"), grid, (32, 8), source, out, np.int32(side), np.int32(side))
    yield Trial("transpose, CUDA C", run, verify, 2 * a.nbytes)

    flat, sums = source.reshape(a.size), cuda.device_array(a.size // 256, np.float32)
    verify = matches(sums, a.reshape(-1, 256).sum(axis=1))
    run = partial(shared_memory.sum_shuffled[sums.size, 256], flat, sums)
    yield Trial("sum, Numba", run, verify, a.nbytes)
    run = partial(_in_c("sum"), sums.size, 256, flat, sums, np.int32(a.size))
    yield Trial("sum, CUDA C", run, verify, a.nbytes)


def _five_adds(size: int) -> Iterator[Trial]:
    return _adds(size, 5)


EXPERIMENTS = [
    Experiment("two_languages", "Three kernels on 2²⁶ float32 values", _two_languages, 8192, None),
    Experiment("five_adds", "Adding 2²⁶ pairs of float32 values", _five_adds, 2**26, None),
]
