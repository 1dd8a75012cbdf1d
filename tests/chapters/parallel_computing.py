import numpy as np

from cudalearn.chapters import parallel_computing as chapter
from tests.chapters import Sample, floats


def samples():
    a, out = floats(1001), np.zeros(1001, np.float32)
    for kernel in (chapter.square_by_block, chapter.square_cyclic):
        yield Sample(kernel, (2, 64), (a, out), {1: a * a})
    yield Sample(chapter.hello, (2, 3), ())


WRONG = {
    "run_totals": [
        ("(a.size + workers - 1) // workers", "a.size // workers", "results"),
        ("min((worker + 1) * share, a.size)", "(worker + 1) * share", "out-of-bounds"),
        ("total += a[i]", "out[worker] += a[i]", "uninitialized-read"),
    ],
    "deal_in_hands": [
        ("out[i] = worker", "out[size - 1 - i] = (size - 1 - i) // hand % workers", "budget"),
        ("workers * hand)", "workers)", "race"),
        ("min(start + hand, size)", "start + hand", "out-of-bounds"),
    ],
    "three_tasks": [
        ("0 if task == 2 else a[0]", "0", "results"),
        ("value < 0", "value <= 0", "results"),
        ("cuda.blockIdx.x", "cuda.threadIdx.x", "results"),
    ],
}
